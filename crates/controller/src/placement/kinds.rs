//! The workload kinds to watch: both StatefulSets, and those in OpenKruise's ConfigMap.

use std::{collections::BTreeMap, pin::pin};

use futures::StreamExt;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::{
    Api, Client,
    runtime::{WatchStreamExt, watcher::watch_object},
};
use podwright::{kruise, names};
use serde::Deserialize;
use tokio::sync::watch::Sender;
use tracing::warn;

use super::model::GroupKind;
use crate::runtime::ObjectKey;

const KEY: &str = "PPS_Watch_Custom_Workload_WhiteList";

/// The version at which to watch each kind.
pub type Kinds = BTreeMap<GroupKind, String>;

pub fn built_in() -> Kinds {
    let set = |(group, version): (&str, &str)| {
        (GroupKind { group: group.into(), kind: "StatefulSet".into() }, version.into())
    };
    [("apps", "v1"), (kruise::GROUP, "v1beta1")].map(set).into()
}

/// Sends the kinds once the ConfigMap is read, and again when they change. Never returns.
pub async fn follow(client: Client, config_map: &ObjectKey, kinds: Sender<Option<Kinds>>) {
    let api = Api::<ConfigMap>::namespaced(client, &config_map.namespace);
    let mut versions = pin!(watch_object(api, &config_map.name).default_backoff());
    while let Some(version) = versions.next().await {
        let text = version.map(|it| it.and_then(|it| it.data?.remove(KEY)).unwrap_or_default());
        match text
            .map_err(|error| error.to_string())
            .and_then(|text| parse(&text).map_err(|error| error.to_string()))
        {
            Ok(new) if Some(&new) != kinds.borrow().as_ref() => drop(kinds.send_replace(Some(new))),
            Ok(_) => {}
            Err(error) => {
                warn!(%config_map, key = KEY, error, "cannot read the custom kinds; keeping the last ones")
            }
        }
    }
}

fn parse(text: &str) -> serde_json::Result<Kinds> {
    #[derive(Deserialize)]
    struct List {
        #[serde(alias = "Workloads")]
        workloads: Option<Vec<Entry>>,
    }
    #[derive(Deserialize)]
    struct Entry {
        #[serde(alias = "Group")]
        group: Option<names::NameOrEmpty>,
        #[serde(alias = "Version")]
        version: names::ObjectName,
        #[serde(alias = "Kind")]
        kind: names::Kind,
    }
    let mut kinds = built_in();
    if !text.trim().is_empty() {
        for Entry { group, version, kind } in
            serde_json::from_str::<List>(text)?.workloads.unwrap_or_default()
        {
            let group = group.as_deref().unwrap_or_default().to_owned();
            kinds.entry(GroupKind { group, kind: kind.to_string() }).or_insert(version.to_string());
        }
    }
    Ok(kinds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_spellings_add_to_the_built_in_kinds() {
        let text = r#"{"workloads": [
            {"group": "a.example", "version": "v1", "kind": "Db"},
            {"Group": "b.example", "Version": "v2", "Kind": "Db"},
            {"group": "apps", "version": "v1beta2", "kind": "StatefulSet"}]}"#;
        let mut expected = built_in();
        for (group, version) in [("a.example", "v1"), ("b.example", "v2")] {
            expected.insert(GroupKind { group: group.into(), kind: "Db".into() }, version.into());
        }
        assert_eq!(parse(text).ok(), Some(expected));
    }

    #[test]
    fn an_empty_value_adds_nothing_and_a_broken_one_is_an_error() {
        assert_eq!(parse(" \n").ok(), Some(built_in()));
        assert_eq!(parse("{").ok(), None);
        assert_eq!(parse(r#"{"workloads": [{"version": "../v1", "kind": "Db"}]}"#).ok(), None);
    }
}
