//! Sends a recreated StatefulSet Pod back to where it last ran.

mod lookup;
mod placement;
mod validation;

use serde::{Deserialize, Serialize};

use crate::{
    admission::{Context, Denial, Operation, Outcome, Policy, Request},
    kruise,
    names::{ApiVersion, Kind, NameOrEmpty},
    settings::Settings,
};

#[derive(Clone, Debug, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct PersistentPodState {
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

impl Default for PersistentPodState {
    fn default() -> Self {
        Self {
            api_version: ApiVersion(kruise::API_VERSION.into()),
            workloads: Vec::new(),
            release_when_node_gone: false,
        }
    }
}

impl Settings for PersistentPodState {}

impl Policy for PersistentPodState {
    const NAME: &'static str = "persistent-pod-state";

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

impl PersistentPodState {
    fn supports(&self, group: &str, kind: &str) -> bool {
        matches!((group, kind), ("apps" | kruise::GROUP, "StatefulSet"))
            || self.workloads.iter().any(|w| *w.group == *group && *w.kind == *kind)
    }
}
