//! Prints the results. With a format for programs, the report goes to standard error.

mod diff;
mod yaml;

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::{
    escape::escaped,
    preview::{
        engine::Admission,
        options::{Format, Options},
    },
    terminal::{Screen, stdout},
};

const TITLE: Style = Style::new().bold();
const QUIET: Style = Style::new().dimmed();
const POLICY: Style = AnsiColor::Cyan.on_default();
const WARNING: Style = AnsiColor::Yellow.on_default();
const DENIAL: Style = AnsiColor::Red.on_default().bold();

pub struct Printer {
    format: Format,
    explain: bool,
    report: Screen,
    data: Box<dyn Write>,
    changed: usize,
    unchanged: usize,
    denied: usize,
}

impl Printer {
    pub fn new(options: &Options) -> Self {
        let (report, data): (_, Box<dyn Write>) = match options.output {
            Format::Diff => (Screen::on(io::stdout()), Box::new(io::sink())),
            _ => (Screen::on(io::stderr()), Box::new(stdout())),
        };
        let (format, explain) = (options.output, options.explain);
        Self { format, explain, report, data, changed: 0, unchanged: 0, denied: 0 }
    }

    pub fn admission(&mut self, title: &str, request: &Value, admission: &Admission) -> Result<()> {
        let (count, state) = match admission {
            Admission { denial: Some(_), .. } => (&mut self.denied, "denied"),
            Admission { mutated: Some(_), .. } => (&mut self.changed, "changed"),
            _ => (&mut self.unchanged, "unchanged"),
        };
        *count += 1;
        let is_notable =
            self.explain || admission.denial.is_some() || !admission.warnings.is_empty();
        if is_notable || self.format == Format::Diff {
            self.report(&format!("{title}: {state}"), &request["object"], admission)?;
        }
        self.write_data(request, admission)
    }

    /// Prints the notes and the summary, and says whether everything was admitted.
    pub fn finish(mut self, notes: &[String]) -> Result<bool> {
        self.data.flush()?;
        for note in notes {
            self.report.line(QUIET, &format!("note: {note}"))?;
        }
        let Self { changed, unchanged, denied, .. } = self;
        self.report
            .line(TITLE, &format!("{changed} changed, {unchanged} unchanged, {denied} denied"))?;
        self.report.flush()?;
        Ok(denied == 0)
    }

    fn report(&mut self, heading: &str, before: &Value, admission: &Admission) -> Result<()> {
        let screen = &mut self.report;
        screen.line(TITLE, heading)?;
        if let Some((message, _)) = &admission.denial {
            screen.line(DENIAL, &format!("  denied: {message}"))?;
        }
        for (policy, change) in &admission.changes {
            screen.line(POLICY, &format!("  {policy}: {change}"))?;
        }
        for (policy, reason) in admission.reasons.iter().filter(|_| self.explain) {
            screen.line(QUIET, &format!("  {policy}: left alone: {reason}"))?;
        }
        for warning in &admission.warnings {
            screen.line(WARNING, &format!("  warning: {warning}"))?;
        }
        if let Some(after) = admission.mutated.as_ref().filter(|_| self.format == Format::Diff) {
            diff::print(screen, before, after)?;
            screen.line(Style::new(), "")?;
        }
        Ok(())
    }

    fn write_data(&mut self, request: &Value, admission: &Admission) -> Result<()> {
        let before = &request["object"];
        let after = admission.mutated.as_ref().unwrap_or(before);
        let text = match self.format {
            Format::Diff => return Ok(()),
            Format::Yaml | Format::Json if admission.denial.is_some() => return Ok(()),
            Format::Yaml => format!("---\n{}", yaml::to_string(after)?),
            Format::Json => format!("{after:#}"),
            Format::Patch => json_patch::diff(before, after).to_string(),
            Format::Response => response(request, admission).to_string(),
        };
        // In both formats such characters stand only inside double quotes, where `\u` is exact.
        for line in text.lines() {
            writeln!(self.data, "{}", escaped(line))?;
        }
        Ok(())
    }
}

fn response(request: &Value, admission: &Admission) -> Value {
    let mut response = json!({"uid": request["uid"], "allowed": admission.denial.is_none()});
    if let Some((message, code)) = &admission.denial {
        response["status"] = json!({"message": message, "code": code});
    }
    if let Some(after) = &admission.mutated {
        let patch = json_patch::diff(&request["object"], after).to_string();
        (response["patchType"], response["patch"]) =
            ("JSONPatch".into(), BASE64_STANDARD.encode(patch).into());
        response["auditAnnotations"] = admission.changes.iter().cloned().collect();
    }
    if !admission.warnings.is_empty() {
        response["warnings"] = json!(admission.warnings);
    }
    response
}
