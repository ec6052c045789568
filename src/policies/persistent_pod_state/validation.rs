//! Checks a PersistentPodState when it is written.

use super::{StickyPlacement, lookup::Target};
use crate::{
    admission::{Denial, Operation, Outcome, Request},
    cluster::Cluster,
    document::Json,
    kruise::{GENERATED, MISLABELLED, Spec, TargetRef, read_part},
    names::printable,
    pod::label,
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
        let text = |part: Option<&Json>| part.map_or_else(|| "{}".to_owned(), Json::to_text);
        let spec: Spec = read_part("spec", &text(new.value(&["spec"])?))
            .map_err(|error| Denial::Invalid(vec![error.to_string()]))?;
        let target = &spec.target_ref;
        let own_name = new.string(&["metadata", "name"])?.unwrap_or_default();

        let mut faults = self.target_faults(target);
        let target_is_sound = faults.is_empty();
        // The rest of the old spec may be the fault that this update mends.
        let old_target = text(old.value(&["spec", "targetRef"]).unwrap_or_default());
        if is_update && read_part("", &old_target).is_ok_and(|old: TargetRef| old != *target) {
            faults.push("spec.targetRef cannot be changed".to_owned());
        }
        faults.extend(spec.faults());
        if new.peek(&label(GENERATED.0)).as_deref() == Some(GENERATED.1) && own_name != target.name
        {
            faults.push(MISLABELLED.to_owned());
        }
        if target_is_sound {
            let TargetRef { kind, name, .. } = target;
            let target = Target { namespace: &namespace, group: target.group(), kind, name };
            if let Some(other) = self.find(cluster, target, "", Some(&own_name))? {
                faults.push(format!("PersistentPodState {} already has this target", other.name));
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
