//! Prints the results. With a format for programs, the text for people goes to standard error.

mod data;
mod diff;
mod text;
mod yaml;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::Result;

use self::text::{QUIET, TITLE, WARNING};
use super::{
    admission::{Case, Effect},
    options::{Format, Options, Severity},
    remark::Remarks,
};
use crate::{
    escape::escaped,
    terminal::{self, Screen},
};

pub struct Printer<'o> {
    options: &'o Options,
    screen: Screen,
    data: Box<dyn Write>,
    changed: usize,
    unchanged: usize,
    denied: usize,
    warnings: usize,
}

impl<'o> Printer<'o> {
    pub fn new(options: &'o Options) -> Self {
        let (screen, data): (_, Box<dyn Write>) = match options.output {
            Format::Diff => (Screen::on(io::stdout()), Box::new(io::sink())),
            _ => (Screen::on(io::stderr()), Box::new(terminal::stdout())),
        };
        Self { options, screen, data, changed: 0, unchanged: 0, denied: 0, warnings: 0 }
    }

    pub fn case(&mut self, case: &Case) -> Result<()> {
        let Options { output, explain, changed: only_changed, .. } = *self.options;
        let admission = &case.admission;
        let (is_denied, is_changed) = (admission.denial.is_some(), admission.mutated.is_some());
        *match (is_denied, is_changed) {
            (true, _) => &mut self.denied,
            (_, true) => &mut self.changed,
            _ => &mut self.unchanged,
        } += 1;
        self.warnings += admission.warnings.len();

        let is_notable = is_denied
            || !admission.warnings.is_empty()
            || admission.steps_with(Effect::Monitored).next().is_some();
        let is_wanted = !only_changed || is_changed || is_denied;
        if is_notable || is_wanted && (explain || output == Format::Diff) {
            text::print(&mut self.screen, case, self.options)?;
        }
        if is_wanted || is_notable && output == Format::Report {
            self.write(&data::of(case, output)?)?;
        }
        Ok(())
    }

    /// Prints the remarks and the summary, and gives the exit code.
    pub fn finish(mut self, remarks: &Remarks) -> Result<ExitCode> {
        let Remarks { notes, warnings, skipped, unreadable } = remarks;
        if self.options.output == Format::Report {
            for (result, remarks) in
                [("warning", warnings), ("skipped", skipped), ("unreadable", unreadable)]
            {
                for remark in remarks {
                    self.write(&data::remark(result, remark)?)?;
                }
            }
        }
        self.data.flush()?;
        for warning in warnings {
            self.screen.line(WARNING, &format!("warning: {warning}"))?;
        }
        self.warnings += warnings.len();
        for note in skipped.iter().map(|it| format!("skipped {it}")).chain(notes.iter().cloned()) {
            self.screen.line(QUIET, &format!("note: {note}"))?;
        }
        let Self { changed, unchanged, denied, warnings, .. } = self;
        let mut summary = format!("{changed} changed, {unchanged} unchanged, {denied} denied");
        for (count, what) in [(skipped.len(), "skipped"), (unreadable.len(), "unreadable")] {
            if count > 0 {
                summary += &format!(", {count} {what}");
            }
        }
        if changed + unchanged + denied > 0 || unreadable.is_empty() {
            self.screen.line(TITLE, &summary)?;
        }
        self.screen.flush()?;

        let counts = [
            (Severity::Denied, denied),
            (Severity::Warning, warnings + skipped.len()),
            (Severity::Changed, changed),
        ];
        let fails = counts.iter().any(|(what, count)| *count > 0 && *what <= self.options.fail_on);
        let mut code = if fails { ExitCode::FAILURE } else { ExitCode::SUCCESS };
        for remark in unreadable {
            code = terminal::fail(&anyhow::anyhow!("{remark}"));
        }
        Ok(code)
    }

    fn write(&mut self, text: &str) -> io::Result<()> {
        // In JSON and YAML such characters stand only inside double quotes, where `\u` is exact.
        text.lines().try_for_each(|line| writeln!(self.data, "{}", escaped(line)))
    }
}
