//! Sends a recreated StatefulSet Pod back to where it last ran.

mod lookup;
mod placement;
mod validation;

use serde::{Deserialize, Serialize};

use crate::{
    admission::{Context, Denial, Operation, Outcome, Policy, Request},
    cluster::Resource,
    kruise,
    names::{ApiVersion, Kind, NameOrEmpty},
    reach::{Call, Reach, Read, Rule},
    settings::Settings,
};

const STATES: Resource = Resource {
    api_version: "$apiVersion",
    kind: kruise::KIND,
    plural: kruise::PLURAL,
    fields: &[],
};
const NODES: Resource =
    Resource { api_version: "v1", kind: "Node", plural: "nodes", fields: &["metadata"] };

/// The settings of persistent-pod-state.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct StickyPlacement {
    /// The version of PersistentPodState to read.
    api_version: ApiVersion,
    /// More kinds of owner, beside the StatefulSets of `apps` and `apps.kruise.io`.
    workloads: Vec<Workload>,
    /// Drop a required `kubernetes.io/hostname` whose Node is confirmed deleted.
    pub release_when_node_gone: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct Workload {
    /// The API group.
    group: NameOrEmpty,
    /// The kind.
    kind: Kind,
}

impl Default for StickyPlacement {
    fn default() -> Self {
        Self {
            api_version: ApiVersion(kruise::API_VERSION.into()),
            workloads: Vec::new(),
            release_when_node_gone: false,
        }
    }
}

impl Settings for StickyPlacement {}

impl Policy for StickyPlacement {
    const NAME: &'static str = "persistent-pod-state";
    const REACH: Reach = Reach {
        pods: Some(concat!(
            "object.metadata.?ownerReferences.orValue([]).exists(o, o.?controller.orValue(false) && ",
            r#"(o.kind == "StatefulSet" && o.apiVersion.split("/")[0] in ["apps", "apps.kruise.io"] || "#,
            "$workloads.exists(w, o.kind == w.kind && ",
            r#"w.group == (o.apiVersion.contains("/") ? o.apiVersion.split("/")[0] : ""))))"#,
        )),
        objects: &[Rule {
            api_groups: &[kruise::GROUP],
            api_versions: &["*"],
            resources: &[kruise::PLURAL],
            operations: &["CREATE", "UPDATE"],
        }],
        reads: &[
            Read {
                resource: STATES,
                calls: &[Call::GetResource, Call::ListResourcesByNamespace, Call::ListResourcesAll],
                only_if: None,
            },
            Read { resource: NODES, calls: &[Call::GetResource], only_if: None },
        ],
        ..Reach::NONE
    };

    fn admit(&self, request: &mut Request, context: &mut Context) -> Result<Outcome, Denial> {
        if request.creates_pod() {
            self.place(request, context)
        } else if request.operation != Operation::Other && request.is(kruise::GROUP, kruise::KIND) {
            self.validate(request, context.cluster)
        } else {
            Ok(Outcome::OutOfScope)
        }
    }
}

impl StickyPlacement {
    /// Whether the Pods of this kind of workload can be placed.
    pub fn supports(&self, group: &str, kind: &str) -> bool {
        matches!((group, kind), ("apps" | kruise::GROUP, "StatefulSet"))
            || self.workloads.iter().any(|w| *w.group == *group && *w.kind == *kind)
    }
}
