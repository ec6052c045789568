//! The results for a StatefulSet: one for each group of Pods that fare alike.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::{Value, json};

use super::{
    admission::{Admission, Case, Effect, Pods},
    chain::Chain,
    object::Object,
    subject::Subject,
    workload::Identity,
};

/// How many Pods without a record are admitted, if a selector could tell them apart.
const MOST_TRIED: usize = 1000;

pub fn cases<'s>(subject: &'s Subject, chain: &Chain) -> Result<Vec<Case<'s>>> {
    let identity = subject.workload().and_then(|it| it.identity.as_ref());
    let tried = identity.map(|it| (it, to_try(it, subject, chain)));
    let Some((identity, (ordinals, last_unrecorded))) = tried.filter(|(_, (all, _))| all.len() > 1)
    else {
        let object = Object::new(&subject.object);
        let admission = chain.admit(subject, &object)?;
        return Ok(vec![Case::new(subject, object, admission)]);
    };

    let mut pod: Value = serde_json::from_str(&subject.object)?;
    let (mut cases, mut places) = (Vec::new(), BTreeMap::new());
    let untried = identity.ordinals.count().saturating_sub(ordinals.len() as u64);
    for ordinal in ordinals {
        identity.give(&mut pod, ordinal);
        let object = Object::new(serde_json::to_string(&pod)?);
        let admission = chain.admit(subject, &object)?;
        let place = *places.entry(gist(&pod, &admission)).or_insert_with(|| {
            cases.push(Case::new(subject, object, admission));
            cases.len() - 1
        });
        let pods = cases[place].pods.get_or_insert_with(Pods::default);
        pods.names.push(identity.pod_name(ordinal));
        if last_unrecorded == Some(ordinal) {
            pods.more = untried;
        }
    }
    if let [only] = &mut cases[..] {
        only.pods = None;
    }
    Ok(cases)
}

/// The ordinals to admit, and the one among them that stands for all others, of which there may
/// be billions.
fn to_try(identity: &Identity, subject: &Subject, chain: &Chain) -> (BTreeSet<u64>, Option<u64>) {
    let (ordinals, prefix) = (&identity.ordinals, format!("{}-", subject.name));
    let recorded =
        chain.given.recorded(&subject.namespace, &prefix).filter(|it| !ordinals.excludes(it));
    let mut tried: BTreeSet<u64> = recorded
        .filter_map(|name| {
            name[prefix.len()..].parse().ok().filter(|it| identity.pod_name(*it) == name)
        })
        .collect();
    let mut requirements = chain.webhooks.list.iter().flat_map(|webhook| &webhook.objects);
    let is_picky = requirements.any(|it| Identity::LABELS.contains(&it.key.as_str()));
    let unrecorded = ordinals.live().filter(|ordinal| !tried.contains(ordinal));
    let unrecorded: Vec<_> = unrecorded.take(if is_picky { MOST_TRIED } else { 1 }).collect();
    tried.extend(&unrecorded);
    (tried, unrecorded.last().copied())
}

/// A result without the values of annotations, since a proxy's manifest holds its own name.
fn gist(pod: &Value, admission: &Admission) -> String {
    let mut patch =
        admission.mutated.as_ref().map(|it| json_patch::diff(pod, it).0).unwrap_or_default();
    patch.retain(|edit| !edit.path().as_str().starts_with("/metadata/annotations"));
    let acts = admission.steps.iter().filter(|step| step.effect <= Effect::Monitored);
    json!([admission.denial, admission.warnings, Vec::from_iter(acts), patch]).to_string()
}
