//! Which policies the API server calls, for which requests, and with what settings.

mod condition;
mod deployed;
mod selector;

use std::sync::Arc;

use anyhow::Result;
use podwright::{
    policies::{ALL, Combined, Listing},
    reach::resolve,
    settings::{Settings, SettingsError},
};
use podwright_host::Grant;
use serde_json::{Map, Value, json};

#[cfg(feature = "live")]
pub use self::deployed::module_name;
pub use self::{
    condition::Condition,
    deployed::{Deployed, GROUP},
    selector::{NAME_LABEL, Requirement, Rule},
};
use super::{remark::Remarks, subject::Envelope};

/// What the chart leaves out by default.
const LEFT_OUT: [&str; 3] = ["kube-system", deployed::KUBEWARDEN, "podwright"];

/// A ClusterAdmissionPolicy, or what stands in for one.
#[derive(Default)]
pub struct Webhook {
    pub name: String,
    /// Empty for a single module that `--module` names.
    pub policies: Combined,
    /// What the module is sent.
    pub settings: Value,
    pub listings: Vec<&'static Listing>,
    pub grants: Arc<[Grant]>,
    /// Without any, every request is sent.
    pub rules: Option<Vec<Rule>>,
    pub namespaces: Vec<Requirement>,
    pub objects: Vec<Requirement>,
    pub conditions: Vec<Condition>,
    pub is_monitoring: bool,
    pub may_not_mutate: bool,
}

impl Webhook {
    /// One that is sent every request, and may read all that its policies read.
    pub fn running(policies: Combined) -> Result<Self> {
        let settings = serde_json::to_value(&policies)?;
        let listings: Vec<_> = ALL.iter().filter(|it| settings.get(it.key).is_some()).collect();
        let grants = listings.iter().flat_map(|listing| {
            listing.reach.reads.iter().map(|read| Grant {
                api_version: resolve(read.resource.api_version, &settings[listing.key]).to_owned(),
                kind: read.resource.kind.to_owned(),
            })
        });
        Ok(Self { policies, grants: grants.collect(), listings, settings, ..Self::default() })
    }

    /// One for each of `policies`, behind the gates that the chart has by default.
    pub fn assumed(policies: &Combined) -> Result<Vec<Self>> {
        let Self { settings, listings, .. } = Self::running(policies.clone())?;
        let assume = |listing: &Listing| {
            let own = &settings[listing.key];
            let mut namespaces = vec![Requirement::leaving_out(&LEFT_OUT)];
            namespaces.extend(
                listing.reach.gate.map(|it| Requirement::label(resolve(it.label, own), it.value)),
            );
            let alone = serde_json::from_value(json!({listing.key: own}))?;
            Ok(Self { namespaces, ..Self::running(alone)? })
        };
        listings.into_iter().map(assume).collect()
    }

    /// Why the namespace is not selected.
    pub fn namespace_objections(&self, name: &str, labels: Option<&Value>) -> Vec<String> {
        let label = |key: &str| if key == NAME_LABEL { Some(name) } else { labels?[key].as_str() };
        self.namespaces.iter().filter_map(|it| it.objection("namespace", label(&it.key))).collect()
    }

    pub fn runs(&self, policy: &str) -> bool {
        self.listings.iter().any(|it| it.name == policy)
    }
}

/// The settings of one of our modules, as the combined module's. `None` for any other module.
pub fn combined_settings(
    module: &str,
    settings: &Value,
) -> Option<Result<Combined, SettingsError>> {
    let settings = if settings.is_null() { &json!({}) } else { settings };
    if module == Combined::NAME {
        return Some(Combined::from_json(&settings.to_string()));
    }
    let key = ALL.iter().find(|it| it.name == module)?.key;
    Some(Combined::from_json(&json!({key: settings}).to_string()))
}

/// Whether `policy` has anything to do with the kind of `request`.
pub fn concerns(policy: &Listing, request: &Envelope) -> bool {
    let reach = policy.reach;
    request.is_for_pod() && reach.pods.is_some()
        || reach.objects.iter().any(|rule| rule.resources.contains(&request.resource.as_str()))
}

/// Where the policies and their settings come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Basis {
    Options,
    Deployed,
    Defaults,
}

pub struct Webhooks {
    /// In the order in which they are called.
    pub list: Vec<Webhook>,
    pub basis: Basis,
    /// Each policy that is on, with the settings of the first webhook that runs it.
    pub policies: Combined,
    /// The same, and the defaults of each policy that is off.
    pub settings: Value,
}

impl Webhooks {
    /// Those that the options chose, else the deployed ones, else every policy with its defaults.
    pub fn new(
        chosen: Option<Vec<Webhook>>,
        deployed: Deployed,
        remarks: &mut Remarks,
    ) -> Result<Self> {
        let (list, basis) = match chosen {
            Some(list) => {
                let note = "the ClusterAdmissionPolicies in the input are ignored, because of --settings or --module";
                remarks.notes.extend(deployed.has_ours().then(|| note.to_owned()));
                (list, Basis::Options)
            }
            None => match deployed.into_webhooks(remarks)? {
                list if list.is_empty() => (Webhook::assumed(&Combined::all())?, Basis::Defaults),
                list => (list, Basis::Deployed),
            },
        };
        let each = list.iter().rev().flat_map(|webhook| {
            webhook.listings.iter().map(|it| (it.key.to_owned(), webhook.settings[it.key].clone()))
        });
        let on: Map<_, _> = each.collect();
        let mut settings = serde_json::to_value(Combined::all())?;
        on.iter().for_each(|(key, own)| settings[key] = own.clone());
        Ok(Self { list, basis, policies: serde_json::from_value(on.into())?, settings })
    }

    /// Whether one module is run as it is, so that nothing is known of its policy.
    pub fn is_single_module(&self) -> bool {
        self.list.iter().all(|webhook| webhook.listings.is_empty())
    }
}
