//! A webhook's `matchConditions`.
//!
//! Preview evaluates no CEL. The chart's conditions only spare the policies a call for a Pod that did
//! not opt in, and each policy checks its opt-in again. So such a condition changes no result, and
//! any other is reported wherever it could.

use std::cmp::Reverse;

use serde_json::Value;

use super::Webhook;
use crate::preview::subject::Envelope;

const ALWAYS: &str = "true";
const OTHER_KINDS: &str = r#"request.kind.kind!="Pod""#;

pub struct Condition {
    pub name: String,
    passes_opted_in_pods: bool,
    passes_other_kinds: bool,
}

impl Condition {
    pub fn new(name: String, expression: &str, webhook: &Webhook) -> Self {
        let listings = webhook.listings.iter();
        let opt_ins: Vec<_> = listings
            .filter_map(|it| Some(filled_in(it.reach.pods?, &webhook.settings[it.key])))
            .collect();
        let mut known: Vec<_> =
            opt_ins.iter().map(String::as_str).chain([OTHER_KINDS, ALWAYS]).collect();
        known.sort_by_key(|term| Reverse(term.len()));

        let mut rest = squeezed(expression);
        known.retain(|term| {
            let length = rest.len();
            rest = rest.replace(term, "");
            rest.len() < length
        });
        let is_a_choice = rest.chars().all(|c| "|()".contains(c));
        let has = |term: &str| is_a_choice && (known.contains(&term) || known.contains(&ALWAYS));
        Self {
            name,
            passes_opted_in_pods: opt_ins.iter().all(|term| has(term)),
            passes_other_kinds: has(OTHER_KINDS),
        }
    }

    /// Whether it is known to be true whenever a policy would act on `request`.
    pub fn is_understood(&self, request: &Envelope) -> bool {
        if request.is_for_pod() { self.passes_opted_in_pods } else { self.passes_other_kinds }
    }
}

/// `template` with each `$name` replaced by the JSON of that setting.
fn filled_in(template: &str, settings: &Value) -> String {
    let mut parts = template.split('$');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let rest = part.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
        text += &format!("{}{rest}", settings[&part[..part.len() - rest.len()]]);
    }
    squeezed(&text)
}

fn squeezed(expression: &str) -> String {
    expression.split_whitespace().collect()
}
