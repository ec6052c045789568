//! Generates proxy-pod's table of the fields that Admiralty knows, and checks the committed one.

use std::{collections::BTreeMap, fs};

use podwright_tests::{peers, read};
use serde_json::Value;

const TABLE: &str = "src/policies/proxy_pod/known_fields.rs";
const HEAD: &str = "\
//! The fields of a PodSpec in Kubernetes 1.30.
//!
//! Generated from that release's OpenAPI schema by `tests/upstream/known_fields.rs`.

use super::newer_fields::{ANY, Fields};

";

pub fn follow_the_schema() {
    let schema = fs::read(peers::source("kubernetes-1.30/api/openapi-spec/swagger.json")).unwrap();
    let schema: Value = serde_json::from_slice(&schema).unwrap();
    let mut lines = BTreeMap::new();
    let root = declare("io.k8s.api.core.v1.PodSpec", &schema["definitions"], &mut lines);
    lines.get_mut(&root).unwrap().insert_str(0, "pub(super) ");
    let table = HEAD.to_owned() + &lines.into_values().collect::<String>();
    let fresh = concat!(env!("CARGO_TARGET_TMPDIR"), "/known_fields.rs");
    fs::write(fresh, &table).unwrap();
    assert!(read(TABLE) == table, "the table is out of date: cp {fresh} {TABLE}");
}

/// Adds a constant for type `name` and for each type within it, and gives the constant's name.
fn declare(name: &str, definitions: &Value, lines: &mut BTreeMap<String, String>) -> String {
    let Some(properties) = definitions[name]["properties"].as_object() else {
        return "ANY".to_owned();
    };
    let field = |(key, schema): (&String, &Value)| {
        let reference = schema.get("items").unwrap_or(schema)["$ref"].as_str().unwrap_or_default();
        let inner = declare(reference.trim_start_matches("#/definitions/"), definitions, lines);
        format!("({key:?}, {inner})")
    };
    let fields = properties.iter().map(field).collect::<Vec<_>>().join(", ");
    let constant = upper_case(name.rsplit('.').next().unwrap());
    lines.insert(constant.clone(), format!("const {constant}: Fields = Fields(&[{fields}]);\n"));
    constant
}

/// `PodSpec` becomes `POD_SPEC`.
fn upper_case(name: &str) -> String {
    let pairs = " ".chars().chain(name.chars()).zip(name.chars());
    let letters = pairs.flat_map(|(before, letter)| {
        let gap = (before.is_lowercase() && letter.is_uppercase()).then_some('_');
        gap.into_iter().chain(letter.to_uppercase())
    });
    letters.collect()
}
