//! Reads the records, and the Pods and Nodes that they are about.

use std::{collections::BTreeMap, rc::Rc};

use anyhow::{Context, Result};
use podwright::kruise::{HOSTNAME, Labels, PodState};
use podwright_controller::{
    placement::{
        model::{PersistentPodState, Pod, WireMetadata, WirePod, WireState},
        pins::{Trouble, trouble},
        store,
    },
    runtime::ObjectKey,
};

use super::Place;
use crate::live::{NO_CRD, Session, remark, resource};

pub struct Survey {
    /// Empty for all.
    pub namespace: String,
    /// Those at the place that was asked for.
    pub entries: Vec<Entry>,
    /// Pairs of a PersistentPodState and one of its Pods that is not Ready, at any place.
    pub unready: Vec<(ObjectKey, ObjectKey)>,
    /// Each Node's labels, if they were needed.
    pub nodes: BTreeMap<String, Labels>,
}

/// A Pod name of a workload with a PersistentPodState. It has a record, a Pod, or both.
pub struct Entry {
    pub key: ObjectKey,
    pub state: Rc<PersistentPodState>,
    pub pod: Option<Pod>,
}

impl Entry {
    pub fn record(&self) -> Option<&PodState> {
        self.state.status.pod_states.get(&self.key.name)
    }

    pub fn trouble(&self, nodes: &BTreeMap<String, Labels>) -> Option<Trouble> {
        let node = self.record().and_then(|it| nodes.get(&it.node_name));
        trouble(&self.state, &self.key.name, self.pod.as_ref()?, node.unwrap_or(&Labels::new()))
    }

    /// Whether its record is there, or its Pod still is after the record was changed.
    fn is_at(
        &self,
        node: Option<&String>,
        labels: &Labels,
        nodes: &BTreeMap<String, Labels>,
    ) -> bool {
        let is_there = |name: Option<&String>, known: &Labels| {
            let value = |key| known.get(key).or_else(|| nodes.get(name?)?.get(key));
            node.is_none_or(|node| [name, known.get(HOSTNAME)].contains(&Some(node)))
                && labels.iter().all(|(key, wanted)| value(key) == Some(wanted))
        };
        let released = self.pod.as_ref().filter(|pod| pod.is_released);
        self.record().is_some_and(|it| is_there(Some(&it.node_name), &it.node_topology_labels))
            || released.is_some_and(|pod| {
                is_there(
                    pod.node_name.as_ref(),
                    &pod.constraints.clone().unwrap_or_default().selector,
                )
            })
    }
}

impl Survey {
    pub async fn take(
        session: &Session,
        namespace: &str,
        place: &Place,
        needs_nodes: bool,
    ) -> Result<Self> {
        let (api, all) = (&session.api, kube::api::ListParams::default);
        let states = session.list(api.of(&store::resource(), namespace), all(), |it: WireState| {
            let state = PersistentPodState::from(&it);
            if let Some(error) = &state.unreadable {
                remark(&format!("warning: skipped PersistentPodState {}: {error}", state.key));
            }
            (state.unreadable.is_none() && !state.is_terminating).then(|| Rc::new(state))
        });
        let states = states.await?.context(NO_CRD)?;

        let mut entries = BTreeMap::new();
        let mut add = |state: &Rc<PersistentPodState>, key: ObjectKey, pod| {
            // So that db-10 comes after db-9.
            let order = (state.key.clone(), key.name.len(), key.name.clone());
            entries.insert(order, Entry { key, state: Rc::clone(state), pod });
        };
        let (mut by_target, mut by_record) = (BTreeMap::new(), BTreeMap::new());
        for state in &states {
            by_target.insert(&state.target, state);
            for key in state.status.pod_states.keys().map(|name| state.key.sibling(name)) {
                add(state, key.clone(), None);
                by_record.insert(key, state);
            }
        }
        if !states.is_empty() {
            let pods = api.of(&resource("v1", "Pod", "pods"), namespace);
            let add_pod = |wire: WirePod| {
                let (key, pod) = (ObjectKey::of(&wire.metadata), Pod::from(&wire));
                // An orphan has only its name to go by.
                let state =
                    pod.workload.as_ref().map_or(by_record.get(&key), |it| by_target.get(it))?;
                add(state, key, Some(pod));
                None::<()>
            };
            session.list(pods, all(), add_pod).await?;
        }

        let (labels, mut nodes) = (place.labels(), BTreeMap::new());
        let needs_nodes = needs_nodes || !labels.is_empty();
        if needs_nodes
            || entries
                .values()
                .any(|it| it.pod.as_ref().is_some_and(|pod| pod.constraints.is_some()))
        {
            let listed = session.list(
                api.of(&resource("v1", "Node", "nodes"), ""),
                all(),
                |it: WireMetadata| {
                    Some((it.metadata.name?, it.metadata.labels.unwrap_or_default()))
                },
            );
            // For a pending Pod the Nodes only sharpen the status, and a tenant may not list them.
            let listed =
                listed.await.or_else(|error| if needs_nodes { Err(error) } else { Ok(None) })?;
            nodes.extend(listed.into_iter().flatten());
        }
        let mut entries: Vec<_> = entries.into_values().collect();
        let unready = entries.iter().filter(|it| it.pod.as_ref().is_some_and(|pod| !pod.is_ready));
        let unready = unready.map(|it| (it.state.key.clone(), it.key.clone())).collect();
        entries.retain(|it| !place.is_given() || it.is_at(place.node.as_ref(), &labels, &nodes));
        Ok(Self { namespace: namespace.to_owned(), entries, unready, nodes })
    }

    /// Ends a sentence about what was not found.
    pub fn scope(&self) -> String {
        match &*self.namespace {
            "" => "in any namespace".to_owned(),
            namespace => format!("in namespace {namespace}"),
        }
    }
}
