//! The scheduling constraints that a user adds to a proxy.

use k8s_openapi::api::core::v1::{Affinity, Toleration, TopologySpreadConstraint};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    admiralty::manifest,
    admission::Denial,
    document::{Cursor, FieldError, Json, StringMap},
    names::printable,
    yaml::{RepeatedKeys, Yaml, YamlError},
};

pub(super) struct Constraints<'a> {
    pub node_selector: StringMap<'a>,
    pub tolerations: Vec<Json<'a>>,
    pub affinity: Option<Json<'a>>,
    pub topology_spread: Option<Json<'a>>,
}

impl<'a> Constraints<'a> {
    pub fn from_spec(spec: &mut Cursor<'_, 'a>) -> Result<Self, FieldError> {
        let mut tolerations = Vec::new();
        for mut toleration in spec.items(&["tolerations"])? {
            tolerations.push(toleration.value(&[])?.cloned().unwrap_or_default());
        }
        Ok(Self {
            node_selector: spec.string_map(&["nodeSelector"])?,
            tolerations,
            affinity: spec.value(&["affinity"])?.cloned(),
            topology_spread: spec.value(&["topologySpreadConstraints"])?.cloned(),
        })
    }
}

/// The PodSpec that the YAML in annotation `key` stands for.
pub(super) fn read(key: &str, text: &str) -> Result<Json<'static>, Denial> {
    checked_spec(manifest::within_limit(key, text)?).map_err(|error| Denial::annotation(key, error))
}

fn checked_spec(text: &str) -> Result<Json<'static>, YamlError> {
    let root = Yaml::parse(text, RepeatedKeys::Refuse)?;
    if root.is_null() {
        return Ok(Json::NULL);
    }
    let mut spec = Vec::new();
    let members = root.members().ok_or_else(|| root.error("expected a map"))?;
    // A PodSpec written by a Go program has `containers: null`.
    for (key, value) in members.iter().filter(|(_, value)| !value.is_null()) {
        let value = match key.as_ref() {
            "nodeSelector" => checked::<StringMap>(key, value),
            "tolerations" => checked::<Vec<Toleration>>(key, value),
            "affinity" => checked::<Affinity>(key, value),
            "topologySpreadConstraints" => checked::<Vec<TopologySpreadConstraint>>(key, value),
            _ => Err(value.error(format!(
                "`{}` is not one of nodeSelector, tolerations, affinity and topologySpreadConstraints",
                printable(key)
            ))),
        };
        spec.push((key.to_string(), value?));
    }
    Ok(Json::object(spec))
}

fn checked<T: DeserializeOwned + Serialize>(
    key: &str,
    value: &Yaml,
) -> Result<Json<'static>, YamlError> {
    Json::from_typed(&value.read::<T>(key)?).map_err(|error| value.error(error.to_string()))
}
