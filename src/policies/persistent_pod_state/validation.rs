//! Checks a PersistentPodState when it is written.

use super::StickyPlacement;
use crate::{
    admission::{Denial, Operation, Outcome, Request},
    cluster::Cluster,
    document::Json,
    kruise::{Spec, TargetRef},
    names::printable,
};

impl StickyPlacement {
    pub(super) fn validate(
        &self,
        request: &mut Request,
        cluster: &dyn Cluster,
    ) -> Result<Outcome, Denial> {
        let namespace = request.namespace()?;
        let is_update = request.operation == Operation::Update;
        let (mut new, mut old) = (request.object.cursor(), request.old_object.cursor());
        // An invalid object must still be able to lose its finalizers and owners.
        if is_update && new.value(&["spec"])? == old.value(&["spec"])? {
            return Ok(Outcome::Skipped("the update leaves spec alone".to_owned()));
        }
        let spec = read_spec(new.value(&["spec"])?)?;
        let target = &spec.target_ref;

        let mut faults = self.target_faults(target);
        let target_is_sound = faults.is_empty();
        if is_update && read_spec(old.value(&["spec"])?)?.target_ref != *target {
            faults.push("spec.targetRef cannot be changed".to_owned());
        }
        faults.extend(spec.topology_faults());
        if target_is_sound {
            let own_name = new.string(&["metadata", "name"])?.unwrap_or_default();
            let names = self.names_targeting(
                cluster,
                &namespace,
                [target.group(), &target.kind, &target.name],
            )?;
            if let Some(other) = names.iter().find(|name| **name != own_name) {
                faults.push(format!("PersistentPodState {other} already has this target"));
            }
        }
        if faults.is_empty() {
            Ok(Outcome::Skipped("it is valid".to_owned()))
        } else {
            Err(Denial::Invalid(faults))
        }
    }

    fn target_faults(&self, target: &TargetRef) -> Vec<String> {
        let fields =
            [("apiVersion", &target.api_version), ("kind", &target.kind), ("name", &target.name)];
        let empty = fields.iter().filter(|(_, value)| value.is_empty());
        let mut faults: Vec<_> =
            empty.map(|(field, _)| format!("spec.targetRef.{field} must not be empty")).collect();
        let is_named = !target.api_version.is_empty() && !target.kind.is_empty();
        if is_named && !self.supports(target.group(), &target.kind) {
            let kind = printable(&format!("{}/{}", target.group(), target.kind));
            faults.push(format!(
                "spec.targetRef is {kind}, not a StatefulSet or a kind in the policy's workloads"
            ));
        }
        faults
    }
}

fn read_spec(spec: Option<&Json>) -> Result<Spec, Denial> {
    let text = spec.map_or_else(|| "{}".to_owned(), Json::to_text);
    let spec = serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(&text));
    spec.map_err(|error| {
        let path = printable(&format!("spec.{}", error.path()));
        Denial::Invalid(vec![format!("{} has the wrong type", path.trim_end_matches('.'))])
    })
}
