//! A cluster made of plain objects, for previews and tests.

use std::collections::{BTreeMap, BTreeSet};

use super::{Cluster, Query, ReadError, Select};
use crate::{
    document::{Document, FieldError, Json},
    names::api_group,
};

const CLUSTER_WIDE: [&str; 4] = ["Namespace", "Node", "PriorityClass", "ClusterTarget"];

/// A [`Cluster`] that holds the objects that it was given.
#[derive(Debug, Default)]
pub struct Snapshot {
    /// By group, kind and namespace.
    collections: BTreeMap<[String; 3], Collection>,
}

#[derive(Debug, Default)]
struct Collection {
    by_name: BTreeMap<String, String>,
    names_by_target: BTreeMap<String, BTreeSet<String>>,
}

impl Snapshot {
    /// Adds an object, in place of any of the same name.
    pub fn insert(&mut self, object: Json, default_namespace: &str) -> Result<(), FieldError> {
        let mut object = Document::new(object);
        let mut object = object.cursor();
        let api_version = object.required_string(&["apiVersion"])?;
        let kind = object.required_string(&["kind"])?;
        let name = object.required_string(&["metadata", "name"])?.into_owned();
        let namespace = match object.string(&["metadata", "namespace"])? {
            _ if CLUSTER_WIDE.contains(&&*kind) => "".into(),
            Some(namespace) if !namespace.is_empty() => namespace,
            _ => default_namespace.into(),
        };
        let key = [api_group(&api_version), &kind, &namespace].map(str::to_owned);
        if !namespace.is_empty() {
            object.set(&["metadata", "namespace"], namespace.into_owned())?;
        }
        let text = object.value(&[])?.map(Json::to_text).unwrap_or_default();
        let collection = self.collections.entry(key).or_default();
        if let Some(target) = object.peek(&["spec", "targetRef", "name"]) {
            let names = collection.names_by_target.entry(target.into()).or_default();
            names.insert(name.clone());
        }
        collection.by_name.insert(name, text);
        Ok(())
    }
}

impl Cluster for Snapshot {
    fn read(&self, query: &Query) -> Result<Vec<u8>, ReadError> {
        let namespace = query.namespace.unwrap_or_default();
        let key = [api_group(query.api_version), query.kind, namespace].map(str::to_owned);
        let empty = Collection::default();
        let Collection { by_name, names_by_target } = self.collections.get(&key).unwrap_or(&empty);
        let items: Vec<&str> = match query.select {
            Select::Cached(name) | Select::Fresh(name) => {
                let object = by_name.get(name).ok_or(ReadError::NotFound)?;
                return Ok(object.clone().into_bytes());
            }
            Select::Watched(name) => Vec::from_iter(by_name.get(name).map(String::as_str)),
            Select::All if query.namespace.is_none() => {
                let from_here = self.collections.range(key.clone()..);
                let of_kind = from_here.take_while(|(other, _)| other[..2] == key[..2]);
                of_kind.flat_map(|(_, it)| it.by_name.values()).map(String::as_str).collect()
            }
            Select::All => by_name.values().map(String::as_str).collect(),
            Select::Targeting { name: target, .. } => {
                let names = names_by_target.get(target).into_iter().flatten();
                names.filter_map(|name| Some(by_name.get(name)?.as_str())).collect()
            }
        };
        Ok(format!(r#"{{"items":[{}]}}"#, items.join(",")).into_bytes())
    }
}
