//! The `preview` command: read everything, then admit and print one object at a time.

use std::{collections::BTreeMap, sync::Arc};

use anyhow::Result;
use serde_json::Value;

use crate::{
    args::Options,
    delegate,
    engine::{Admission, Engine},
    gates::{self, Gate},
    input::Input,
    output::Printer,
};

/// Says whether everything was admitted.
pub fn run(options: &Options) -> Result<bool> {
    let engine = Engine::new(options)?;
    let mut input = Input::read(options)?;
    let gates = gates(&mut input, &engine)?;
    let Input { subjects, cluster, mut notes } = input;
    if subjects.iter().any(|subject| subject.lacks_defaults) {
        notes.push(
            "the API server's defaults are not applied, so real Pods have more fields".to_owned(),
        );
    }
    let cluster = Arc::new(cluster);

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
    printer.finish(&notes)
}

/// The gate of each namespace. A module other than the combined one has none, and sees all.
fn gates(input: &mut Input, engine: &Engine) -> Result<BTreeMap<String, Gate>> {
    let namespaces: std::collections::BTreeSet<_> =
        input.subjects.iter().map(|it| &it.namespace).collect();
    let (mut gates, mut assumed) = (BTreeMap::new(), Vec::new());
    for namespace in namespaces {
        let labels = gates::labels_of(&input.cluster, namespace);
        if labels.is_none() {
            gates::assume(&mut input.cluster, namespace)?;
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
        input.notes.push(format!(
            "no Namespace object for {}: assumed no labels, which turns namespace-priority and proxy-pod off; give it with --cluster",
            assumed.join(", ")
        ));
    }
    Ok(gates)
}
