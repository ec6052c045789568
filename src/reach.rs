//! Which requests reach a policy, and what it may read.
//!
//! Each policy declares this once. The modules' metadata, the chart, `deploy/` and the gates of
//! `podwright preview` all follow from it. In its texts, `$name` stands for the value of the
//! policy's setting `name`.

use serde::Serialize;
use serde_json::Value;

use crate::cluster::Resource;

/// What the API server and the policy server must be told about one policy.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reach {
    /// The label that a namespace needs. Without one, every namespace is reached.
    pub gate: Option<Gate>,
    /// A CEL condition for the Pods that concern the policy. `None` if no Pod does.
    pub pods: Option<&'static str>,
    /// The requests that it sees besides the creation of Pods.
    pub objects: &'static [Rule],
    /// The kinds that it reads.
    pub reads: &'static [Read],
    /// Whether its webhook refuses requests while the policy server is down.
    pub fails_closed: bool,
}

/// A Namespace label that lets a policy act there.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Gate {
    /// Goes into the names of the ClusterAdmissionPolicies behind the gate.
    pub name: &'static str,
    /// The label's key.
    pub label: &'static str,
    /// The value that the label must have. Without one, any will do.
    pub value: Option<&'static str>,
}

/// One rule of a webhook.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the fields are those of Kubernetes' RuleWithOperations")]
pub struct Rule {
    pub api_groups: &'static [&'static str],
    pub api_versions: &'static [&'static str],
    pub resources: &'static [&'static str],
    pub operations: &'static [&'static str],
}

/// A kind that a policy reads.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Read {
    /// The kind.
    #[serde(flatten)]
    pub resource: Resource<'static>,
    /// How it is read.
    pub calls: &'static [Call],
    /// It is read only while this setting has this value, written as JSON.
    pub only_if: Option<(&'static str, &'static str)>,
}

/// One of Kubewarden's host calls, under the name that the host gives it.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Call {
    /// Needs the right to `get`.
    GetResource,
    /// Needs the rights to `list` and `watch`.
    ListResourcesByNamespace,
    /// Needs the rights to `list` and `watch`.
    ListResourcesAll,
}

impl Reach {
    /// Reached by nothing. Each policy says how it differs from this.
    pub const NONE: Self =
        Self { gate: None, pods: None, objects: &[], reads: &[], fails_closed: false };
}

impl Read {
    /// The rights that the policy server needs on the kind.
    pub fn verbs(&self) -> Vec<&'static str> {
        let gets = self.calls.iter().any(|call| matches!(call, Call::GetResource));
        let lists = self.calls.iter().any(|call| !matches!(call, Call::GetResource));
        let verbs = [("get", gets), ("list", lists), ("watch", lists)].into_iter();
        verbs.filter_map(|(verb, is_needed)| is_needed.then_some(verb)).collect()
    }

    /// Whether the kind is read under `settings`, which must have their defaults filled in.
    pub fn is_made(&self, settings: &Value) -> bool {
        self.only_if
            .is_none_or(|(name, value)| value.parse().is_ok_and(|it: Value| it == settings[name]))
    }
}

impl Rule {
    /// The rule of every policy that has a condition on Pods.
    pub const POD_CREATION: Self = Self {
        api_groups: &[""],
        api_versions: &["v1"],
        resources: &["pods"],
        operations: &["CREATE"],
    };
}

/// `text`, or the value in `settings` that it names.
pub fn resolve<'t>(text: &'t str, settings: &'t Value) -> &'t str {
    text.strip_prefix('$').and_then(|name| settings[name].as_str()).unwrap_or(text)
}
