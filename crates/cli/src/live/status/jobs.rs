//! The controller's jobs, and what they need.

use anyhow::{Context, Result, bail, ensure};
use k8s_openapi::{
    api::{apps::v1::Deployment, coordination::v1::Lease},
    jiff::{SignedDuration, Timestamp},
};
use kube::{Api, ResourceExt, api::ListParams};
use podwright::kruise;
use podwright_controller::{liveness::KubeletReport, runtime::ObjectKey};

use super::Finding;
use crate::live::{NO_CRD, Session};

/// Far longer than the guard's renewals, since this machine's clock may be off.
const STALE_LEASE: SignedDuration = SignedDuration::from_mins(2);

pub async fn crd(session: &Session, api_version: &str) -> Finding {
    ensure!(session.serves(api_version, kruise::KIND).await?, NO_CRD);
    Ok(format!("PersistentPodState is served at {api_version}"))
}

pub async fn controller(session: &Session, is_deployed: bool) -> Finding {
    if !is_deployed && session.serves(kruise::API_VERSION, "CloneSet").await? {
        return Ok("off, since OpenKruise keeps the records".to_owned());
    }
    Ok(ready(session, "placement", "controller.enabled").await?.1)
}

pub async fn deployment(session: &Session, job: &str) -> Result<Option<Deployment>> {
    let labels = format!("app.kubernetes.io/part-of=podwright,app.kubernetes.io/component={job}");
    Ok(session.all(ListParams::default().labels(&labels)).await?.pop())
}

/// A job's Pod is ready only while its caches have synced and the API server answers it.
pub async fn ready(session: &Session, job: &str, switch: &str) -> Result<(ObjectKey, String)> {
    let found = deployment(session, job).await?;
    let found = found.with_context(|| {
        format!("no Deployment runs the job {job}; set the chart's {switch} to true")
    })?;
    let key = ObjectKey::of(&found.metadata);
    let ready = found.status.and_then(|it| it.ready_replicas).unwrap_or_default();
    ensure!(
        ready > 0,
        "no Pod is ready; see: kubectl logs -n {} deployment/{}",
        key.namespace,
        key.name
    );
    let finding = format!("{ready} Pod(s) of Deployment {key} are ready");
    Ok((key, finding))
}

/// The chart names the guard's Lease after its Deployment.
pub async fn kubelets(session: &Session, guard: &ObjectKey) -> Finding {
    let api = Api::<Lease>::namespaced(session.api.client.clone(), &guard.namespace);
    let lease = session.ask(api.get_opt(&guard.name)).await?.unwrap_or_default();
    let renewed = lease.spec.as_ref().and_then(|it| it.renew_time.as_ref());
    let is_held = renewed.is_some_and(|it| Timestamp::now().duration_since(it.0) < STALE_LEASE);
    let Some(report) = lease.annotations().get(KubeletReport::ANNOTATION).filter(|_| is_held)
    else {
        bail!(
            "no guard holds Lease {guard}; see: kubectl logs -n {} deployment/{}",
            guard.namespace,
            guard.name
        );
    };
    match serde_json::from_str(report)? {
        KubeletReport { unreadable, example: Some(example), .. } => {
            bail!("the guard cannot read {unreadable} kubelet(s), such as that of {example}")
        }
        KubeletReport { read: 0, .. } => Ok("the guard has had no kubelet to read yet".to_owned()),
        KubeletReport { read, .. } => Ok(format!("the guard reads {read} kubelet(s)")),
    }
}
