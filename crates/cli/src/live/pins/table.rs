//! `podwright pins` with no verb.

use std::process::ExitCode;

use anyhow::Result;
use podwright::kruise::Labels;
use podwright_controller::placement::pins::{Trouble, describe};
use serde::Serialize;
use serde_json::json;

use super::{
    Format,
    survey::{Entry, Survey},
};
use crate::live::{print_json, print_table, remark};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row<'r> {
    namespace: &'r str,
    workload: String,
    persistent_pod_state: &'r str,
    pod: &'r str,
    pinned_to: Labels,
    prefers: Labels,
    node: Option<&'r str>,
    status: &'static str,
    stuck: bool,
}

impl<'r> Row<'r> {
    fn of(entry: &'r Entry, survey: &Survey) -> Self {
        let Entry { key, state, pod } = entry;
        let record = entry.record().cloned().unwrap_or_default();
        let pinned_to: Labels = record.values(state.spec.required_keys()).collect();
        let mut prefers = record.node_topology_labels;
        prefers.retain(|key, _| {
            !pinned_to.contains_key(key) && state.spec.topology_keys().any(|it| it == key)
        });
        let status = match (pod, entry.trouble(&survey.nodes)) {
            (None, _) => "NoPod",
            (_, Some(Trouble::Stuck(_))) => "Stuck",
            (_, Some(Trouble::Ignored(_))) => "RecordIgnored",
            (Some(pod), _) if pod.is_released => "Released",
            (Some(pod), _) if pod.is_ready => "Ready",
            _ => "NotReady",
        };
        Self {
            namespace: &key.namespace,
            workload: state.target.to_string(),
            persistent_pod_state: &state.key.name,
            pod: &key.name,
            pinned_to,
            prefers,
            node: pod.as_ref().and_then(|it| it.node_name.as_deref()),
            status,
            stuck: status == "Stuck",
        }
    }

    fn cells(self) -> Vec<String> {
        let place = match (describe(&self.pinned_to), describe(&self.prefers)) {
            (required, _) if !required.is_empty() => required,
            (_, preferred) if !preferred.is_empty() => format!("prefers:{preferred}"),
            _ => "<none>".to_owned(),
        };
        let cells = [
            self.namespace,
            &self.workload,
            self.pod,
            &place,
            self.node.unwrap_or("<none>"),
            self.status,
        ];
        cells.map(str::to_owned).into()
    }
}

pub fn print(survey: &Survey, format: Format) -> Result<ExitCode> {
    let rows = survey.entries.iter().map(|entry| Row::of(entry, survey));
    match format {
        Format::Json => print_json(&json!({"items": Vec::from_iter(rows)}))?,
        Format::Table if survey.entries.is_empty() => {
            remark(&format!("No pins found {}.", survey.scope()))
        }
        Format::Table => {
            let heading =
                ["NAMESPACE", "WORKLOAD", "POD", "PINNED-TO", "NODE", "STATUS"].map(str::to_owned);
            let rows = [heading.into()].into_iter().chain(rows.map(Row::cells));
            let first = usize::from(!survey.namespace.is_empty());
            print_table(&Vec::from_iter(rows.map(|mut row: Vec<_>| row.split_off(first))))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
