//! `podwright status`: is it working now? It stores nothing in the cluster.

mod jobs;
mod policies;
mod probe;

use std::process::ExitCode;

use anyhow::{Result, anyhow, bail};
use k8s_openapi::api::core::v1::Namespace;
use kube::ResourceExt;
use podwright::kruise;
use serde_json::{Value, json};

use super::{Flags, Session, print_table};

#[derive(clap::Args)]
#[command(
    after_help = "Exit codes: 0 all is working, 1 something is not or could not be checked, 2 bad usage."
)]
pub struct Options {
    #[command(flatten)]
    cluster: Flags,
}

/// What a check found, or what is wrong and how to mend it.
type Finding = Result<String>;

#[derive(Default)]
struct Report(Vec<(String, Finding)>);

impl Report {
    /// Says whether the check passed.
    fn add(&mut self, subject: impl Into<String>, finding: Finding) -> bool {
        let is_fine = finding.is_ok();
        self.0.push((subject.into(), finding));
        is_fine
    }
}

pub fn run(options: &Options) -> Result<ExitCode> {
    options.cluster.run(async |session| {
        let report = check(session, options.cluster.named_namespace()).await?;
        let row = |(subject, finding): &(String, Finding)| match finding {
            Ok(text) => vec!["ok".to_owned(), subject.clone(), text.clone()],
            Err(error) => vec!["FAIL".to_owned(), subject.clone(), format!("{error:#}")],
        };
        print_table(&Vec::from_iter(report.0.iter().map(row)))?;
        let is_working = report.0.iter().all(|(_, finding)| finding.is_ok());
        Ok(if is_working { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    })
}

async fn namespaces(session: &Session, only: Option<&str>) -> Result<Vec<Namespace>> {
    let mut namespaces = session.all::<Namespace>(Default::default()).await?;
    namespaces.retain(|it| {
        it.metadata.deletion_timestamp.is_none() && only.is_none_or(|only| it.name_any() == only)
    });
    if let (Some(name), []) = (only, &namespaces[..]) {
        bail!("namespace {name} does not exist");
    }
    Ok(namespaces)
}

async fn check(session: &Session, only: Option<&str>) -> Result<Report> {
    let (deployed, mut report) = (policies::deployed(session).await?, Report::default());
    let namespaces = namespaces(session, only).await?;
    // A list that the policy server may not make would hang, so the probes need the rights.
    if report.add("rights", policies::rights(session, &deployed).await) {
        probe::all(session, &deployed, &namespaces, &mut report).await;
    }
    if let Some(cause) = policies::without_effect(&deployed, &namespaces) {
        report.add("namespaces", Err(anyhow!(cause)));
    }
    let protecting = deployed.iter().filter(|it| !it.is_monitoring());
    let settings: Vec<Value> = protecting.map(|it| json!(it.policies)).collect();
    if settings.iter().any(|it| it["namespacePriority"].is_object()) {
        report.add("classes", policies::classes(session, &deployed, &namespaces).await);
    }
    let placing = settings.iter().find_map(|it| it["persistentPodState"]["apiVersion"].as_str());
    let has_controller = jobs::deployment(session, "placement").await?.is_some();
    if let Some(api_version) = placing.or(has_controller.then_some(kruise::API_VERSION))
        && report.add("CRD", jobs::crd(session, api_version).await)
    {
        report.add("controller", jobs::controller(session, has_controller).await);
    }
    if placing.is_some() {
        report.add("outages", policies::recorded_pods_wait(session, &deployed).await);
    }
    if settings.iter().any(|it| it["livenessBackup"]["probes"] == "Hold") {
        match jobs::ready(session, "liveness", "guard.enabled").await {
            Ok((lease, finding)) => {
                report.add("guard", Ok(finding));
                report.add("kubelets", jobs::kubelets(session, &lease).await)
            }
            Err(error) => report.add("guard", Err(error)),
        };
    }
    Ok(report)
}
