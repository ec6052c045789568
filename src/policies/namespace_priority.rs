//! Gives each Pod the PriorityClass that its Namespace's label names.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    admission::{Context, Denial, Outcome, Policy, Request},
    cluster::{Cluster, Resource, Select},
    log::Event,
    names::{Key, ObjectName},
    reach::{Call, Gate, Reach, Read},
    settings::{Settings, choice},
};

const NAMESPACES: Resource =
    Resource { api_version: "v1", kind: "Namespace", plural: "namespaces", fields: &["metadata"] };
const CLASSES: Resource = Resource {
    api_version: "scheduling.k8s.io/v1",
    kind: "PriorityClass",
    plural: "priorityclasses",
    fields: &["globalDefault"],
};

/// The settings of namespace-priority.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct NamespacePriority {
    /// The Namespace label whose value is the class.
    pub namespace_label: Key,
    /// `Always` replaces the Pod's class. `IfUnset` keeps a class that the Pod chose.
    #[serde(deserialize_with = "choice")]
    mode: Mode,
    /// Classes that are never replaced, such as `system-node-critical`.
    keep_classes: Vec<ObjectName>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
enum Mode {
    Always,
    IfUnset,
}

impl Default for NamespacePriority {
    fn default() -> Self {
        Self {
            namespace_label: Key("theatre-priority-injector".into()),
            mode: Mode::Always,
            keep_classes: Vec::new(),
        }
    }
}

impl Settings for NamespacePriority {}

impl Policy for NamespacePriority {
    const NAME: &'static str = "namespace-priority";
    const REACH: Reach = Reach {
        gate: Some(Gate { name: "priority", label: "$namespaceLabel", value: None }),
        pods: Some("true"),
        reads: &[
            Read { resource: NAMESPACES, calls: &[Call::GetResource], only_if: None },
            Read {
                resource: CLASSES,
                calls: &[Call::GetResource],
                only_if: Some(("mode", r#""IfUnset""#)),
            },
        ],
        // A Pod's class cannot be changed later.
        fails_closed: true,
        ..Reach::NONE
    };

    fn admit(&self, request: &mut Request, context: &mut Context) -> Result<Outcome, Denial> {
        if !request.creates_pod() {
            return Ok(Outcome::OutOfScope);
        }
        let log = |event, message, class| {
            let uid = &request.uid;
            context.log.info(&Event { message, event, uid, class });
        };
        let Some(class) = self.class_of(&request.namespace()?, context.cluster)? else {
            log("pod.skipped", "the namespace names no priority class", None);
            let label = &self.namespace_label;
            return Ok(Outcome::Skipped(format!("the namespace has no label {label}")));
        };

        let mut pod = request.object.cursor();
        let mut spec = pod.object(&["spec"])?;
        let current = spec.string(&["priorityClassName"])?.unwrap_or_default();
        if let Some(reason) = self.reason_to_keep(&current, &class, context.cluster)? {
            return Ok(Outcome::Skipped(reason.to_owned()));
        }
        let name = (!class.is_empty()).then(|| class.clone().into());
        spec.set_or_remove(&["priorityClassName"], name)?;
        // The API server derived these from the old class, and refuses a Pod where they differ
        // from the new one's. It fills them in again after the webhooks.
        spec.remove(&["priority"])?;
        spec.remove(&["preemptionPolicy"])?;

        log("pod.assign_priority_class", "assigned a priority class", Some(&class));
        Ok(Outcome::Applied(match class.as_str() {
            "" => "removed the priority class".to_owned(),
            class => ["set the priority class to ", class].concat(),
        }))
    }
}

impl NamespacePriority {
    fn class_of(&self, namespace: &str, cluster: &dyn Cluster) -> Result<Option<String>, Denial> {
        #[derive(Deserialize)]
        struct Namespace {
            metadata: Metadata,
        }
        #[derive(Deserialize)]
        struct Metadata {
            labels: Option<BTreeMap<String, String>>,
        }
        // A label that the cached copy lacks may be new.
        for select in [Select::Cached(namespace), Select::Fresh(namespace)] {
            let Namespace { metadata } =
                NAMESPACES.get(cluster, None, select)?.ok_or(Denial::NoNamespace)?;
            if let Some(class) = metadata.labels.unwrap_or_default().remove(&*self.namespace_label)
            {
                return Ok(Some(class));
            }
        }
        Ok(None)
    }

    fn reason_to_keep(
        &self,
        current: &str,
        wanted: &str,
        cluster: &dyn Cluster,
    ) -> Result<Option<&'static str>, Denial> {
        Ok(if current == wanted {
            Some("the class is already right")
        } else if self.keep_classes.iter().any(|kept| **kept == *current) {
            Some("the Pod's class is in keepClasses")
        } else if self.mode == Mode::IfUnset && was_chosen(current, cluster)? {
            Some("the Pod chose its class, and mode is IfUnset")
        } else {
            None
        })
    }
}

/// The API server fills in the global default before the webhooks run, so that is no choice.
fn was_chosen(class: &str, cluster: &dyn Cluster) -> Result<bool, Denial> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct PriorityClass {
        global_default: Option<bool>,
    }
    if class.is_empty() {
        return Ok(false);
    }
    let class = CLASSES.get::<PriorityClass>(cluster, None, Select::Cached(class))?;
    Ok(class.and_then(|class| class.global_default) != Some(true))
}
