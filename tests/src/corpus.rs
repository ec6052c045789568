//! Optional outside data, in the folder that `PODWRIGHT_TEST_DATA` names: recorded `reviews/`,
//! `every-field-pod.json`, and upstream's `crds/`.

use std::{env, fs, path::PathBuf, sync::Once};

use serde_json::{Value, json};

use crate::{announce, pods, yaml};

pub fn folder() -> Option<PathBuf> {
    static ONCE: Once = Once::new();
    let folder = env::var_os("PODWRIGHT_TEST_DATA").map(PathBuf::from);
    if folder.is_none() {
        ONCE.call_once(|| {
            announce("PODWRIGHT_TEST_DATA is not set: using only made-up Pods and schemaless CRDs")
        });
    }
    folder
}

/// The Pods of the recorded reviews, by file name.
pub fn recorded() -> Vec<(String, Value)> {
    let Some(folder) = folder() else { return Vec::new() };
    let mut files: Vec<_> =
        fs::read_dir(folder.join("reviews")).unwrap().map(|it| it.unwrap().path()).collect();
    assert!(!files.is_empty(), "no reviews in {folder:?}");
    files.sort();
    let pod = |file: &PathBuf| {
        let mut review: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
        (
            file.file_stem().unwrap().to_string_lossy().into_owned(),
            review["request"]["object"].take(),
        )
    };
    files.iter().map(pod).collect()
}

/// Our own Pods, the recorded ones, and the one with every field.
pub fn pods() -> Vec<Value> {
    let every_field = folder().map(|it| {
        serde_json::from_slice(&fs::read(it.join("every-field-pod.json")).unwrap()).unwrap()
    });
    let own = [pods::sized(3_000, 1), pods::sized(22_000, 5)];
    own.into_iter().chain(recorded().into_iter().map(|(_, pod)| pod)).chain(every_field).collect()
}

/// Upstream's CRD from `crds/<file>.yaml`.
pub fn crd(file: &str) -> Option<Value> {
    Some(yaml(&fs::read_to_string(folder()?.join(format!("crds/{file}.yaml"))).unwrap()))
}

/// A CRD that takes any object.
pub fn schemaless_crd(api_version: &str, kind: &str, scope: &str) -> Value {
    let (group, version) = api_version.split_once('/').unwrap();
    let plural = crate::plane::plural(kind);
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {"group": group, "scope": scope, "names": {"kind": kind, "plural": plural}, "versions": [{
            "name": version, "served": true, "storage": true,
            "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
        }]},
    })
}
