//! `release` and `move`.

use std::{collections::BTreeMap, process::ExitCode, rc::Rc};

use anyhow::{Context, Result, anyhow, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use kube::api::{Patch, PatchParams};
use podwright::kruise::{HOSTNAME, Labels, PodState, RELEASED_ANNOTATION};
use podwright_controller::{
    placement::{
        model::{PersistentPodState, WireMetadata},
        pins::describe,
        store,
    },
    runtime::{ObjectKey, in_time},
};
use serde_json::json;

use super::{
    CONCURRENT_WRITES, How, Place, evict, label,
    survey::{Entry, Survey},
};
use crate::live::{Session, remark, resource, say};

pub struct Change {
    pods: Vec<String>,
    /// Empty for a release.
    destination: Labels,
}

impl Change {
    pub fn read(words: &[String], is_move: bool, place: &Place) -> Result<Self> {
        let (labels, pods): (Vec<_>, Vec<_>) =
            words.iter().partition(|it| is_move && it.contains('='));
        let destination = labels.iter().map(|it| label(it).map_err(|error| anyhow!(error)));
        let destination: Labels = destination.collect::<Result<_>>()?;
        ensure!(!is_move || !destination.is_empty(), "say where to move to, as KEY=VALUE");
        ensure!(
            !pods.is_empty() || place.is_given(),
            "name a Pod, or select by --zone, --node or --at"
        );
        let bare = |name: &String| {
            name.strip_prefix("pod/").or(name.strip_prefix("pods/")).unwrap_or(name).to_owned()
        };
        Ok(Self { pods: pods.into_iter().map(bare).collect(), destination })
    }

    /// Nothing is written unless every change is possible.
    pub async fn run(&self, session: &Session, survey: &Survey, how: &How) -> Result<ExitCode> {
        let chosen = self.choose(survey)?;
        if chosen.is_empty() {
            remark(&format!("No pins found at that place {}.", survey.scope()));
            return Ok(ExitCode::SUCCESS);
        }
        let (mut lines, mut changed) = (Vec::new(), BTreeMap::new());
        for Entry { key, state, .. } in &chosen {
            let (_, status) =
                changed.entry(&state.key).or_insert_with(|| (state, state.status.clone()));
            let old = status.pod_states.remove(&key.name).unwrap_or_default();
            let from = match describe(&old.node_topology_labels) {
                labels if labels.is_empty() => "no record".to_owned(),
                labels => labels,
            };
            lines.push(if self.destination.is_empty() {
                format!("release {key} from {from}")
            } else {
                let new = self
                    .moved(state, old, &survey.nodes)
                    .with_context(|| format!("cannot move {key}"))?;
                let line =
                    format!("move {key} from {from} to {}", describe(&new.node_topology_labels));
                status.pod_states.insert(key.name.clone(), new);
                line
            });
        }
        for line in lines {
            say(&(line + how.dry_run.suffix()))?;
        }
        let pods: Vec<_> = chosen.iter().filter(|it| it.pod.is_some()).copied().collect();
        if !how.dry_run.is_on() {
            mark_released(
                session,
                &pods.iter().map(|it| (&it.state.key, &it.key)).collect::<Vec<_>>(),
            )
            .await?;
            let write = async |(state, status): (&Rc<_>, _)| {
                let written = store::write(&session.api, state, &status, false).await;
                written.map(drop).map_err(|error| session.explain(error))
            };
            stream::iter(changed.into_values())
                .map(Ok)
                .try_for_each_concurrent(CONCURRENT_WRITES, &write)
                .await?;
        }
        if how.evict {
            evict::in_turn(session, survey, pods, &self.destination, how).await?;
        } else if !pods.is_empty() {
            remark(
                "The change applies when a Pod is next created. To replace the Pods now, add --evict.",
            );
        }
        Ok(ExitCode::SUCCESS)
    }

    fn choose<'s>(&self, survey: &'s Survey) -> Result<Vec<&'s Entry>> {
        ensure!(
            self.pods.is_empty() || !survey.namespace.is_empty(),
            "a Pod cannot be named across namespaces; use -n"
        );
        let is_chosen = |it: &&Entry| self.pods.is_empty() || self.pods.contains(&it.key.name);
        let chosen: Vec<_> = survey.entries.iter().filter(is_chosen).collect();
        match self.pods.iter().find(|name| chosen.iter().all(|it| it.key.name != **name)) {
            Some(name) => {
                Err(anyhow!("no pin found for Pod {name} {}; see `podwright pins`", survey.scope()))
            }
            None => Ok(chosen),
        }
    }

    /// The record at the destination. It keeps those of its other labels that are found there too.
    fn moved(
        &self,
        state: &PersistentPodState,
        old: PodState,
        nodes: &BTreeMap<String, Labels>,
    ) -> Result<PodState> {
        let keys: Vec<_> = state.spec.topology_keys().map(String::as_str).collect();
        if let Some(key) = self.destination.keys().find(|key| !keys.contains(&key.as_str())) {
            return Err(anyhow!(
                "PersistentPodState {} pins by {}, not by {key}",
                state.key.name,
                keys.join(", ")
            ));
        }
        let node_with = |wanted: &Labels| {
            let mut all = nodes.iter();
            all.find(|(_, labels)| wanted.iter().all(|(key, it)| labels.get(key) == Some(it)))
                .map(|it| it.0)
        };
        let mut labels = self.destination.clone();
        node_with(&labels).with_context(|| format!("no Node has {}", describe(&labels)))?;
        for (key, value) in old.node_topology_labels {
            let mut narrower = labels.clone();
            narrower.entry(key).or_insert(value);
            if node_with(&narrower).is_some() {
                labels = narrower;
            }
        }
        // A host name settles the rest of the place too.
        let node_name = node_with(&labels)
            .filter(|_| labels.contains_key(HOSTNAME))
            .cloned()
            .unwrap_or_default();
        let known = nodes
            .get(&node_name)
            .into_iter()
            .flatten()
            .filter(|(key, _)| keys.contains(&key.as_str()));
        labels.extend(known.map(|(key, value)| (key.clone(), value.clone())));
        Ok(PodState { node_name, node_topology_labels: labels, ..old })
    }
}

/// Comes before the change of their records, which the controller would otherwise undo. Each pair
/// is a PersistentPodState and one of its Pods.
pub async fn mark_released(session: &Session, pods: &[(&ObjectKey, &ObjectKey)]) -> Result<()> {
    // A tenant may patch Pods but not records, and must not leave a Pod marked for nothing.
    let one_of_each = BTreeMap::from_iter(pods.iter().map(|(it, _)| (&it.namespace, &it.name)));
    let (dry_run, nothing) = (PatchParams::default().dry_run(), Patch::Merge(json!({})));
    for (namespace, name) in one_of_each {
        let states = session.api.of::<WireMetadata>(&store::resource(), namespace);
        session.ask(states.patch_status(name, &dry_run, &nothing)).await?;
    }
    let mark = &Patch::Merge(json!({"metadata": {"annotations": {RELEASED_ANNOTATION: "true"}}}));
    let mark = async |key: &ObjectKey| {
        let api = session.api.of::<WireMetadata>(&resource("v1", "Pod", "pods"), &key.namespace);
        match in_time(api.patch(&key.name, &Default::default(), mark)).await {
            Err(error) if error.status().is_none_or(|it| it.code != 404) => {
                Err(session.explain(error))
            }
            _ => Ok(()),
        }
    };
    stream::iter(pods)
        .map(|(_, pod)| Ok(*pod))
        .try_for_each_concurrent(CONCURRENT_WRITES, &mark)
        .await
}
