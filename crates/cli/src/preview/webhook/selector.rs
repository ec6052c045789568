//! A webhook's [rules and selectors].
//!
//! [rules and selectors]: https://kubernetes.io/docs/reference/access-authn-authz/extensible-admission-controllers/#matching-requests-rules

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::preview::subject::Envelope;

/// The API server gives each Namespace this label, with its name.
pub const NAME_LABEL: &str = "kubernetes.io/metadata.name";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Rule {
    api_groups: Vec<String>,
    api_versions: Vec<String>,
    resources: Vec<String>,
    operations: Vec<String>,
    scope: String,
}

impl Rule {
    pub fn covers(&self, request: &Envelope) -> bool {
        let lists = |list: &[String], name: &str| list.iter().any(|it| it == "*" || it == name);
        // `pods/*` covers Pods themselves too.
        let mut resources = self.resources.iter().map(|it| it.trim_end_matches("/*"));
        lists(&self.api_groups, &request.group)
            && lists(&self.api_versions, &request.version)
            && lists(&self.operations, &request.operation)
            && resources.any(|it| it == "*" || it == request.resource)
            && self.scope != "Cluster"
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Selector {
    pub match_labels: BTreeMap<String, String>,
    match_expressions: Vec<Requirement>,
}

impl Selector {
    pub fn requirements(self) -> Vec<Requirement> {
        let labels = self.match_labels.iter().map(|(key, it)| Requirement::label(key, Some(it)));
        self.match_expressions.into_iter().chain(labels).collect()
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Requirement {
    pub key: String,
    operator: Operator,
    #[serde(default)]
    values: Vec<String>,
}

#[derive(Clone, Copy, Deserialize)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl Requirement {
    /// The label must be there, with `value` if that is given.
    pub fn label(key: &str, value: Option<&str>) -> Self {
        let operator = if value.is_some() { Operator::In } else { Operator::Exists };
        Self { key: key.to_owned(), operator, values: Vec::from_iter(value.map(str::to_owned)) }
    }

    pub fn leaving_out(namespaces: &[&str]) -> Self {
        let values = namespaces.iter().map(|it| it.to_string()).collect();
        Self { key: NAME_LABEL.to_owned(), operator: Operator::NotIn, values }
    }

    /// Why a `noun`, such as "namespace", whose label has `value` is not selected.
    pub fn objection(&self, noun: &str, value: Option<&str>) -> Option<String> {
        let Self { key, operator, values } = self;
        let is_listed = values.iter().any(|it| Some(it.as_str()) == value);
        Some(match (operator, value) {
            (Operator::In, Some(name)) if !is_listed && key == NAME_LABEL => {
                format!("{noun} {name} is left out")
            }
            (Operator::NotIn, Some(name)) if is_listed && key == NAME_LABEL => {
                format!("{noun} {name} is left out")
            }
            (Operator::In, _) if !is_listed => {
                format!("the {noun} is not labelled {key}={}", values.join(" or "))
            }
            (Operator::NotIn, Some(value)) if is_listed => {
                format!("the {noun} is labelled {key}={value}")
            }
            (Operator::Exists, None) => format!("the {noun} has no label {key}"),
            (Operator::DoesNotExist, Some(_)) => format!("the {noun} has label {key}"),
            _ => return None,
        })
    }
}
