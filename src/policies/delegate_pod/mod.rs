//! Converts and repairs the PodChaperons that arrive in Admiralty's target cluster.

mod convert;
mod labels;
mod references;
mod token;

use std::collections::BTreeMap;

pub use convert::Chaperon;
use serde::{Deserialize, Serialize};

use crate::{
    admiralty::{DEFAULT_PREFIX, GROUP},
    admission::{Context, Denial, Operation, Outcome, Policy, Request},
    document::{Cursor, FieldError},
    names::{KeyPrefix, NameOrEmpty, ObjectName},
    pod::LABELS,
    reach::{Reach, Rule},
    settings::{Settings, SettingsError},
};

const KIND: &str = "PodChaperon";
const CONTAINER_LISTS: [&str; 3] = ["containers", "initContainers", "ephemeralContainers"];

/// The settings of delegate-pod.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct DelegatePod {
    /// The prefix of Admiralty's labels and annotations.
    pub key_prefix: KeyPrefix,
    /// The scheduler of a converted delegate.
    scheduler_name: ObjectName,
    /// From a PriorityClass of the source cluster to one of this cluster. An empty value removes the class.
    priority_class_map: BTreeMap<ObjectName, NameOrEmpty>,
}

impl Default for DelegatePod {
    fn default() -> Self {
        Self {
            key_prefix: DEFAULT_PREFIX,
            scheduler_name: ObjectName("admiralty-candidate".into()),
            priority_class_map: BTreeMap::new(),
        }
    }
}

impl Settings for DelegatePod {
    fn check(&self) -> Result<(), SettingsError> {
        match self.priority_class_map.values().find(|class| self.mapped_class(class).is_some()) {
            Some(class) => Err(SettingsError::new(
                "priorityClassMap",
                format!(
                    "`{class}` is both a key and a value; map each class straight to its last name"
                ),
            )),
            None => Ok(()),
        }
    }
}

impl Policy for DelegatePod {
    const NAME: &'static str = "delegate-pod";
    const REACH: Reach = Reach {
        objects: &[Rule {
            api_groups: &[GROUP],
            api_versions: &["v1alpha1"],
            resources: &["podchaperons"],
            operations: &["CREATE"],
        }],
        // A delegate that was not repaired would run without its anti-affinity.
        fails_closed: true,
        ..Reach::NONE
    };

    fn admit(&self, request: &mut Request, context: &mut Context) -> Result<Outcome, Denial> {
        if request.operation != Operation::Create || !request.is(GROUP, KIND) {
            return Ok(Outcome::OutOfScope);
        }
        let namespace = request.namespace()?;
        let mut changes = Vec::new();
        let mut step = |change, edit: &mut dyn FnMut(&mut Cursor) -> Result<(), Denial>| {
            let edits = request.object.edits();
            edit(&mut request.object.cursor())?;
            changes.extend((request.object.edits() > edits).then_some(change));
            Ok::<_, Denial>(())
        };
        step("converted the source manifest", &mut |chaperon| {
            self.convert(chaperon)?.iter().for_each(|warning| context.warn(warning));
            Ok(())
        })?;
        step("left the priority to this cluster's class", &mut |chaperon| {
            Ok(self.repair_priority(&mut chaperon.object(&["spec"])?)?)
        })?;
        step("followed the renamed labels", &mut |chaperon| {
            let labels = &chaperon.string_map(LABELS)?;
            let (prefix, namespace) = (&self.key_prefix, &*namespace);
            let renaming = references::Renaming { prefix, labels, namespace };
            Ok(renaming.follow(&mut chaperon.object(&["spec"])?)?)
        })?;
        step("removed mounts of a missing token volume", &mut |chaperon| {
            Ok(token::remove_dangling_mounts(&mut chaperon.object(&["spec"])?)?)
        })?;
        Ok(Outcome::Applied(changes.join("; ")))
    }
}

impl DelegatePod {
    /// The source cluster's class filled these in, and this cluster's may differ.
    fn repair_priority(&self, spec: &mut Cursor) -> Result<(), FieldError> {
        spec.remove(&["priority"])?;
        spec.remove(&["preemptionPolicy"])?;
        let current = spec.string(&["priorityClassName"])?.unwrap_or_default();
        if let Some(class) = self.mapped_class(&current) {
            let class = (!class.is_empty()).then(|| class.0.clone().into());
            spec.set_or_remove(&["priorityClassName"], class)?;
        }
        Ok(())
    }

    fn mapped_class(&self, class: &str) -> Option<&NameOrEmpty> {
        self.priority_class_map.get(&ObjectName(class.to_owned().into()))
    }
}
