//! The deployed policies, and what they need of the cluster.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use k8s_openapi::{
    api::{
        admissionregistration::v1::{ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding},
        apps::v1::Deployment,
        authorization::v1::{ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec},
        core::v1::Namespace,
        scheduling::v1::PriorityClass,
    },
    apimachinery::pkg::apis::meta::v1::LabelSelector,
};
use kube::{
    Api, ResourceExt,
    api::{DynamicObject, ListParams},
    core::{Selector, SelectorExt},
};
use podwright::{
    kruise,
    names::api_group,
    policies::{ALL, Combined},
    reach::resolve,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Finding;
use crate::{
    live::{Session, resource},
    preview::{combined_settings, module_name},
};

/// A ClusterAdmissionPolicy that runs one of our modules.
pub struct Deployed {
    pub name: String,
    pub spec: Value,
    pub status: Value,
    pub policies: Combined,
    namespaces: Selector,
}

impl Deployed {
    fn read(name: String, spec: Value, status: Value, policies: Combined) -> Result<Self> {
        let selector = Option::<LabelSelector>::deserialize(&spec["namespaceSelector"])?;
        let namespaces = selector.unwrap_or_default().try_into()?;
        Ok(Self { name, spec, status, policies, namespaces })
    }

    pub fn selects(&self, namespace: &Namespace) -> bool {
        self.namespaces.matches(namespace.labels())
    }

    pub fn is_monitoring(&self) -> bool {
        self.spec["mode"] == "monitor"
    }

    fn server(&self) -> &str {
        self.spec["policyServer"].as_str().unwrap_or("default")
    }
}

pub async fn deployed(session: &Session) -> Result<Vec<Deployed>> {
    let kind =
        resource("policies.kubewarden.io/v1", "ClusterAdmissionPolicy", "clusteradmissionpolicies");
    let ours =
        session.list(session.api.of(&kind, ""), Default::default(), |mut it: DynamicObject| {
            let (name, spec, status) =
                (it.name_any(), it.data["spec"].take(), it.data["status"].take());
            let policies =
                combined_settings(module_name(spec["module"].as_str()?), &spec["settings"])?;
            let context = format!("ClusterAdmissionPolicy {name}");
            let policies = policies.with_context(|| format!("the settings of {context}"));
            Some(policies.and_then(|it| Deployed::read(name, spec, status, it).context(context)))
        });
    let ours = ours
        .await?
        .context("the cluster has no ClusterAdmissionPolicy CRD; install Kubewarden first")?;
    ensure!(
        !ours.is_empty(),
        "no ClusterAdmissionPolicy runs a module of podwright; install the chart"
    );
    ours.into_iter().collect()
}

/// Asks the API server whether each policy server may make the reads of its policies.
pub async fn rights(session: &Session, deployed: &[Deployed]) -> Finding {
    let mut findings = Vec::new();
    for server in BTreeSet::from_iter(deployed.iter().map(Deployed::server)) {
        let mut needs = BTreeSet::new();
        for settings in
            deployed.iter().filter(|it| it.server() == server).map(|it| json!(it.policies))
        {
            for (policy, settings) in ALL.iter().filter_map(|it| Some((it, settings.get(it.key)?)))
            {
                for read in policy.reach.reads.iter().filter(|read| read.is_made(settings)) {
                    let group = api_group(resolve(read.resource.api_version, settings));
                    needs.extend(
                        read.verbs()
                            .into_iter()
                            .map(|verb| (read.resource.plural, group.to_owned(), verb)),
                    );
                }
            }
        }
        let (namespace, account) = account_of(session, server).await?;
        let mut missing = Vec::new();
        for (plural, group, verb) in needs {
            if !may(session, &namespace, &account, [verb, &group, plural]).await? {
                missing.push(format!("{verb} {plural}"));
            }
        }
        ensure!(
            missing.is_empty(),
            "account {namespace}/{account} may not {}; set the chart's kubewarden.namespace and kubewarden.serviceAccount to it",
            missing.join(", ")
        );
        findings.push(format!("account {namespace}/{account} may read what the policies need"));
    }
    Ok(findings.join("; "))
}

async fn account_of(session: &Session, server: &str) -> Result<(String, String)> {
    let named = ListParams::default().fields(&format!("metadata.name=policy-server-{server}"));
    let Some(deployment) = session.all::<Deployment>(named).await?.pop() else {
        bail!(
            "PolicyServer {server} has no Deployment; install Kubewarden's default one, or set the chart's kubewarden.policyServer"
        );
    };
    let namespace = deployment.namespace().unwrap_or_default();
    let account = deployment.spec.and_then(|it| it.template.spec?.service_account_name);
    Ok((namespace, account.unwrap_or_else(|| "default".to_owned())))
}

async fn may(session: &Session, namespace: &str, account: &str, what: [&str; 3]) -> Result<bool> {
    let [verb, group, resource] = what.map(|it| Some(it.to_owned()));
    let groups = [
        "system:authenticated",
        "system:serviceaccounts",
        &format!("system:serviceaccounts:{namespace}"),
    ];
    let spec = SubjectAccessReviewSpec {
        user: Some(format!("system:serviceaccount:{namespace}:{account}")),
        groups: Some(groups.map(str::to_owned).into()),
        resource_attributes: Some(ResourceAttributes {
            verb,
            group,
            resource,
            ..Default::default()
        }),
        ..Default::default()
    };
    let review = SubjectAccessReview { spec, ..Default::default() };
    let answer = session
        .ask(Api::all(session.api.client.clone()).create(&Default::default(), &review))
        .await?;
    Ok(answer.status.is_some_and(|it| it.allowed))
}

/// What would let every dry run pass, and yet no Pod be changed.
pub fn without_effect(deployed: &[Deployed], namespaces: &[Namespace]) -> Option<&'static str> {
    let mut reaching = deployed.iter().filter(|it| namespaces.iter().any(|one| it.selects(one)));
    if reaching.clone().next().is_none() {
        Some(
            "no policy selects any that was tried; check their labels, and the chart's namespaceSelector and excludedNamespaces",
        )
    } else if reaching.all(Deployed::is_monitoring) {
        Some(
            "the policies only monitor them, so no Pod is changed; when you are ready, set the chart's mode to protect",
        )
    } else {
        None
    }
}

/// The API server refuses every Pod of a namespace whose label names no PriorityClass.
pub async fn classes(
    session: &Session,
    deployed: &[Deployed],
    namespaces: &[Namespace],
) -> Finding {
    let classes = session.all::<PriorityClass>(Default::default()).await?;
    let classes = BTreeSet::from_iter(classes.iter().map(ResourceExt::name_any));
    let mut named = BTreeSet::new();
    for policy in deployed.iter().filter(|it| !it.is_monitoring()) {
        let settings = json!(policy.policies.namespace_priority);
        let Some(label) = settings["namespaceLabel"].as_str() else { continue };
        let selected = namespaces.iter().filter(|it| policy.selects(it));
        named.extend(selected.filter_map(|it| Some((it.name_any(), it.labels().get(label)?))));
    }
    let is_missing = |class: &String| !class.is_empty() && !classes.contains(class);
    if let Some((namespace, class)) = named.iter().find(|(_, class)| is_missing(class)) {
        bail!(
            "namespace {namespace} names PriorityClass {class}, which does not exist; create it, or mend the label"
        );
    }
    Ok(format!("{} namespace(s) name a PriorityClass, and each exists", named.len()))
}

/// A webhook that fails open needs the API server's own check, or an outage would cost pins.
pub async fn recorded_pods_wait(session: &Session, deployed: &[Deployed]) -> Finding {
    let mut placing = deployed.iter().filter(|it| it.policies.persistent_pod_state.is_some());
    if placing.any(|it| it.spec["failurePolicy"] == "Ignore") {
        let checks = session.all::<ValidatingAdmissionPolicy>(Default::default()).await?;
        let bindings = session.all::<ValidatingAdmissionPolicyBinding>(Default::default()).await?;
        let bound = BTreeSet::from_iter(bindings.into_iter().filter_map(|it| it.spec?.policy_name));
        let kinds = checks.into_iter().filter(|it| bound.contains(&it.name_any()));
        ensure!(
            kinds.filter_map(|it| it.spec?.param_kind?.kind).any(|kind| kind == kruise::KIND),
            "no ValidatingAdmissionPolicy makes recorded Pods wait for the policy server; apply the chart again"
        );
    }
    Ok("recorded Pods would wait for the policy server".to_owned())
}
