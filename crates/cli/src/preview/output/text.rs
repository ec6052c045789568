//! One result, for people.

use anstyle::{AnsiColor, Style};
use anyhow::Result;

use super::diff;
use crate::{
    preview::{
        admission::{Case, Effect, Pods, Step},
        options::{Format, Options},
        subject::Subject,
    },
    terminal::Screen,
};

pub const TITLE: Style = Style::new().bold();
pub const QUIET: Style = Style::new().dimmed();
const POLICY: Style = AnsiColor::Cyan.on_default();
pub const WARNING: Style = AnsiColor::Yellow.on_default();
const DENIAL: Style = AnsiColor::Red.on_default().bold();

pub fn print(screen: &mut Screen, case: &Case, options: &Options) -> Result<()> {
    let admission = &case.admission;
    screen.line(TITLE, &format!("{}: {}", title(case), admission.result()))?;
    if let Some(message) = admission.denial_message() {
        screen.line(DENIAL, &format!("  denied: {message}"))?;
    }
    for Step { policy, effect, detail } in &admission.steps {
        match effect {
            Effect::Changed => screen.line(POLICY, &format!("  {policy}: {detail}"))?,
            Effect::Monitored => {
                screen
                    .line(POLICY, &format!("  {policy}: only monitors, but would have {detail}"))?;
            }
            _ if options.explain => {
                screen.line(QUIET, &format!("  {policy}: left alone: {detail}"))?
            }
            _ => {}
        }
    }
    if let Some(pinning) = &case.pinning {
        screen.line(POLICY, &format!("  controller: {pinning}"))?;
    }
    for warning in &admission.warnings {
        screen.line(WARNING, &format!("  warning: {warning}"))?;
    }
    if let Some(after) = admission.mutated.as_ref().filter(|_| options.output == Format::Diff) {
        diff::print(screen, case.object.value()?, after)?;
        screen.line(Style::new(), "")?;
    }
    Ok(())
}

fn title(case: &Case) -> String {
    let Subject { kind, namespace, name, file, line, .. } = case.subject;
    let delegate = if case.is_delegate { "Delegate of " } else { "" };
    let pods = match &case.pods {
        None => String::new(),
        Some(Pods { names, more: 0 }) => format!(", for {}", names.join(", ")),
        Some(Pods { names, more }) => format!(", for {} and {more} more", names.join(", ")),
    };
    format!("{delegate}{kind} {namespace}/{name}{pods} ({file}:{line})")
}
