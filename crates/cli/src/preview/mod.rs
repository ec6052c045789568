//! The `preview` command: read everything, then admit and print one object at a time.

mod admission;
mod chain;
mod checks;
mod delegate;
mod engine;
mod given;
mod input;
mod manifest;
mod notes;
mod object;
mod options;
mod ordinals;
mod output;
mod pinning;
mod remark;
mod running;
mod settings;
mod subject;
mod webhook;
mod workload;

use std::{process::ExitCode, sync::Arc};

use anyhow::Result;

pub use self::options::{EXAMPLES, Options};
use self::{
    chain::Chain,
    engine::Engine,
    input::Input,
    output::Printer,
    settings::SettingsFile,
    webhook::{Webhook, Webhooks},
};
#[cfg(feature = "live")]
pub use self::{
    input::Source,
    manifest::to_value,
    options::namespace,
    remark::Remark,
    webhook::{combined_settings, module_name},
};

pub fn run(options: &Options) -> Result<ExitCode> {
    let settings = options.settings.as_deref().map(SettingsFile::read).transpose()?;
    let engine = Engine::new(options.module.as_deref())?;
    let chosen = match (engine.single_module(settings.as_ref())?, &settings) {
        (Some(webhook), _) => Some(vec![webhook]),
        (None, Some(file)) => Some(Webhook::assumed(&file.combined()?)?),
        (None, None) => None,
    };

    let Input { subjects, mut given, deployed, mut remarks, namespaces, .. } = Input::read(options);
    let webhooks = Webhooks::new(chosen, deployed, &mut remarks)?;
    remarks.notes.extend(notes::assumptions(&subjects, &given, &webhooks, options));
    for subject in &subjects {
        given.assume_namespace(&subject.namespace)?;
    }

    let chain = Chain { webhooks, engine, given: Arc::new(given) };
    remarks.warnings = checks::of_namespaces(&namespaces, &subjects, &chain);
    let mut printer = Printer::new(options);
    for subject in &subjects {
        for mut case in ordinals::cases(subject, &chain)? {
            checks::check(&mut case, &chain)?;
            printer.case(&case)?;
            if options.delegate
                && let Some(delegate) = delegate::of(case, &chain.webhooks.policies)?
            {
                printer.case(&delegate)?;
            }
        }
    }
    printer.finish(&remarks)
}
