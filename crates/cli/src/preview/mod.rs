//! The `preview` command: read everything, then admit and print one object at a time.

mod delegate;
mod engine;
mod files;
mod gates;
mod input;
mod options;
mod output;
mod settings;
mod state;
mod subject;
#[cfg(feature = "wasm")]
mod wasm;
mod workload;

use std::{
    collections::{BTreeMap, BTreeSet},
    process::ExitCode,
    sync::Arc,
};

use anyhow::Result;
use serde_json::Value;

pub use self::options::{EXAMPLES, Options};
use self::{
    engine::{Admission, Engine},
    gates::Gate,
    input::Input,
    output::Printer,
};

pub fn run(options: &Options) -> Result<ExitCode> {
    let engine = Engine::new(options)?;
    let mut input = Input::read(options)?;
    let gates = gates(&mut input, &engine)?;
    let assumptions = assumptions(&input, &engine, &gates);
    let Input { subjects, state, mut notes } = input;
    notes.extend(assumptions.map(str::to_owned));
    let cluster = Arc::new(state.snapshot);

    let mut printer = Printer::new(options);
    for subject in &subjects {
        let gate = gates.get(&subject.namespace);
        let mut admission = match gate {
            Some(Gate { policies: None, .. }) => Admission::default(),
            _ => engine.admit(
                &subject.request,
                gate.and_then(|it| it.policies.as_ref()),
                &cluster,
            )?,
        };
        let request: Value = serde_json::from_str(&subject.request)?;
        if request["kind"]["kind"] == "Pod" && admission.denial.is_none() {
            admission.reasons.extend(gate.into_iter().flat_map(|it| it.closed.clone()));
        }
        printer.admission(&subject.title, &request, &admission)?;

        if options.delegate && admission.denial.is_none() {
            let pod = admission.mutated.as_ref().unwrap_or(&request["object"]);
            if let Some(delegate) = delegate::of(pod, &subject.namespace, engine.policies())? {
                printer.admission(
                    &format!("Delegate of {}", subject.title),
                    &request,
                    &delegate,
                )?;
            }
        }
    }
    Ok(if printer.finish(&notes)? { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The gate of each namespace. A module other than the combined one has none, and sees all.
fn gates(input: &mut Input, engine: &Engine) -> Result<BTreeMap<String, Gate>> {
    let namespaces: BTreeSet<_> = input.subjects.iter().map(|it| &it.namespace).collect();
    let (mut gates, mut assumed) = (BTreeMap::new(), Vec::new());
    for namespace in namespaces {
        let labels = input.state.labels_of(namespace);
        if labels.is_none() {
            input.state.assume(namespace)?;
            assumed.push(namespace.as_str());
        }
        if let Some(settings) = engine.policies() {
            gates.insert(
                namespace.clone(),
                Gate::new(settings, namespace, &labels.unwrap_or_default()),
            );
        }
    }
    if !assumed.is_empty() {
        let effect =
            engine.policies().map_or("", |_| ", which turns namespace-priority and proxy-pod off");
        input.notes.push(format!(
            "no Namespace object for {}: assumed no labels{effect}; give it with --cluster",
            assumed.join(", ")
        ));
    }
    Ok(gates)
}

/// What else a result rests on that the input does not say.
fn assumptions(
    input: &Input,
    engine: &Engine,
    gates: &BTreeMap<String, Gate>,
) -> impl Iterator<Item = &'static str> + use<> {
    let placing = engine.policies().and_then(|it| it.persistent_pod_state.as_ref());
    let mut proxying = gates.values().filter_map(|gate| gate.policies.as_ref()?.proxy_pod.as_ref());
    let notes = [
        (
            placing.is_some_and(|it| it.release_when_node_gone) && !input.state.has_any("Node"),
            "no Node was given, so every recorded Node counts as deleted",
        ),
        (
            proxying.any(|it| it.finalizers.is_none()) && !input.state.has_any("Target"),
            "no Target was given, so proxies get no finalizer for one",
        ),
        (
            input.subjects.iter().any(|subject| subject.lacks_defaults),
            "the API server's defaults are not applied, so real Pods have more fields",
        ),
    ];
    notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note)
}
