//! Dry runs that show whether each deployed policy is in force, with its present settings.

use anyhow::{Result, bail};
use futures::future::join_all;
use k8s_openapi::api::core::v1::Namespace;
use kube::{
    Resource, ResourceExt,
    api::{DynamicObject, PostParams},
    core::{Request, Status},
};
use podwright::{admiralty, admission::probe, policies::ALL};
use podwright_controller::runtime::in_time;
use serde_json::{Value, json};

use super::{Finding, Report, policies::Deployed};
use crate::live::{Session, resource};

const NAME: &str = "podwright-status";
/// Another admission rule may refuse the probe in one namespace before any webhook sees it.
const NAMESPACES_TRIED: usize = 3;

pub async fn all(
    session: &Session,
    deployed: &[Deployed],
    namespaces: &[Namespace],
    report: &mut Report,
) {
    let findings = join_all(deployed.iter().map(|it| one(session, it, namespaces))).await;
    for (policy, finding) in deployed.iter().zip(findings) {
        report.add(format!("policy {}", policy.name), finding);
    }
}

async fn one(session: &Session, deployed: &Deployed, namespaces: &[Namespace]) -> Finding {
    let selected = namespaces.iter().filter(|it| deployed.selects(it));
    let (settings, mut finding) = (json!(deployed.policies), None);
    let names =
        Vec::from_iter(ALL.iter().filter(|it| settings.get(it.key).is_some()).map(|it| it.name));
    for namespace in selected.take(NAMESPACES_TRIED).map(ResourceExt::name_any) {
        let (warnings, refusal) = dry_run(session, &namespace, object_for(&settings)).await?;
        let tried = judge(deployed, &warnings, refusal).map(|()| {
            let mode = if deployed.is_monitoring() {
                "monitors, and changes nothing"
            } else {
                "is in force"
            };
            format!("{mode}: {} (tried in namespace {namespace})", names.join(", "))
        });
        if warnings.iter().any(|it| it.contains(probe::ANSWER)) {
            return tried;
        }
        finding.get_or_insert(tried);
    }
    finding.unwrap_or_else(|| Ok("it selects no namespace".to_owned()))
}

fn judge(deployed: &Deployed, warnings: &[String], refusal: Option<String>) -> Result<()> {
    const ROLLOUT: &str = "see the rollout and the log of the policy server's Deployment";
    let mut settings =
        Some(deployed.spec["settings"].clone()).filter(Value::is_object).unwrap_or(json!({}));
    settings.sort_all_objects();
    let answer = probe::answer(&settings.to_string());
    let conditions = deployed.status["conditions"].as_array().into_iter().flatten();
    let is_rolling = conditions
        .filter(|it| it["type"] == "PolicyUniquelyReachable")
        .any(|it| it["status"] == "False");
    let webhook = format!("\"clusterwide-{}.kubewarden.admission\"", deployed.name);
    match refusal {
        Some(refusal) if refusal.contains(&webhook) => bail!("{refusal}; {ROLLOUT}"),
        _ if is_rolling => bail!("old and new policy servers both answer; wait, or {ROLLOUT}"),
        _ if warnings.iter().any(|it| it.contains(&answer)) => Ok(()),
        _ if warnings.iter().any(|it| it.contains(probe::ANSWER)) => {
            bail!("its present settings are not in force yet; wait, or {ROLLOUT}")
        }
        Some(refusal) => bail!("a dry run was refused before the policy answered: {refusal}"),
        None => bail!(
            "it did not answer a dry run, so it is not active or its server is down; {ROLLOUT}"
        ),
    }
}

/// An object with every opt-in of `settings`, so that the policies make their real reads.
fn object_for(settings: &Value) -> Value {
    let mut annotations = json!({probe::ANNOTATION: ""});
    if let Some(key) = settings["livenessBackup"]["enableAnnotation"].as_str() {
        annotations[key] = "true".into();
    }
    if let Some(prefix) = settings["proxyPod"]["keyPrefix"].as_str() {
        annotations[format!("{prefix}elect")] = "".into();
    }
    let sees_pods = ALL.iter().any(|it| it.reach.pods.is_some() && settings.get(it.key).is_some());
    let (api_version, kind) =
        if sees_pods { ("v1", "Pod") } else { (admiralty::API_VERSION, "PodChaperon") };
    json!({
        "apiVersion": api_version, "kind": kind,
        "metadata": {
            "name": format!("{NAME}-0"), "annotations": annotations,
            "ownerReferences": [{"apiVersion": "apps/v1", "kind": "StatefulSet", "name": NAME, "uid": NAME, "controller": true}],
        },
        "spec": {"containers": [{"name": NAME, "image": NAME}]},
    })
}

/// The warnings, which come even if a later admission rule refuses the object, and the refusal.
async fn dry_run(
    session: &Session,
    namespace: &str,
    object: Value,
) -> Result<(Vec<String>, Option<String>)> {
    let [api_version, kind] =
        ["apiVersion", "kind"].map(|key| object[key].as_str().unwrap_or_default());
    let kind = resource(api_version, kind, &format!("{}s", kind.to_lowercase()));
    let dry = PostParams { dry_run: true, ..Default::default() };
    let request = Request::new(DynamicObject::url_path(&kind, Some(namespace)))
        .create(&dry, object.to_string().into())?;
    let answer = in_time(async {
        let (head, body) = session.api.client.send(request.map(Into::into)).await?.into_parts();
        Ok((head, body.collect_bytes().await?))
    });
    let (head, body) = answer.await.map_err(|error| session.explain(error))?;
    let warnings = head.headers.get_all("warning").iter();
    let warnings = warnings.map(|it| String::from_utf8_lossy(it.as_bytes()).into_owned());
    let message = || {
        serde_json::from_slice(&body).map_or_else(
            |_| format!("the cluster does not serve {}", kind.kind),
            |it: Status| it.message,
        )
    };
    Ok((warnings.collect(), (!head.status.is_success()).then(message)))
}
