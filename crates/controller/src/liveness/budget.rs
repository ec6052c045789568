//! Which of a workload's failing Pods to replace now, if any.

use std::{collections::BTreeMap, time::Duration};

use k8s_openapi::jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    counters::Verdict,
    model::{Member, Workload},
};

const FIRST_RETRY: Duration = Duration::from_secs(10);
const LAST_RETRY: Duration = Duration::from_secs(5 * 60);
/// After this long, a replacement that has not proved itself is no longer just slow.
const OVERDUE: Duration = Duration::from_secs(10 * 60);

/// What the Pods cannot tell of a workload's replacements. It is stored before each eviction.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Ledger {
    pub workload: Workload,
    /// The uids of the Pods that are to be evicted, or were and have no replacement yet.
    pub evicting: Vec<String>,
    /// How many Pods the workload has once those are replaced.
    pub size: usize,
    /// The replacements that still count, as names by uid. They stop a guard whose cache of Pods
    /// is older than the ledger.
    pub unproven: BTreeMap<String, String>,
    /// How many replacements in a row have failed too, and were evicted.
    pub retries: u32,
    pub last_eviction: Timestamp,
}

pub struct Clock {
    /// When the ledger was created. The Pods that were created since then are replacements.
    pub opened: Timestamp,
    /// When this guard began to read the kubelets.
    pub started: Timestamp,
    pub now: Timestamp,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step<P> {
    Evict(P),
    /// This Pod was to be evicted and no longer is, provided that it is really still there.
    Release(P),
    /// The replacement with this uid and name no longer counts, provided that it is really gone.
    Forget((String, String)),
    Wait(Option<Obstacle>),
    /// All is well, and the ledger can go.
    Close,
}

/// Why failing Pods are left running.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    /// The budget is spent on replacements that are under way.
    Budget,
    /// The same, for longer than a replacement should take.
    Overdue,
    ReplacementFails,
    /// A StatefulSet might not create the replacement.
    EarlierPodUnready,
    /// Their annotations allow no eviction.
    Forbidden,
}

type Pod = (Member, Verdict);

/// Brings the ledger up to date, and enters the eviction that it asks for.
pub fn decide<'p>(ledger: &mut Ledger, pods: &'p [Pod], clock: &Clock) -> Step<&'p Member> {
    let live: Vec<_> = pods.iter().filter(|(pod, _)| !pod.is_terminating).collect();
    let is_failing = |verdict: &Verdict| matches!(verdict, Verdict::Failing(_));
    let size = if ledger.evicting.is_empty() { live.len() } else { live.len().max(ledger.size) };
    let entered: Vec<_> =
        live.iter().filter(|(pod, _)| ledger.evicting.contains(&pod.uid)).collect();
    let missing = (ledger.evicting.len() - entered.len()).min(size - live.len());
    if let Some((pod, verdict)) = entered.first() {
        if is_failing(verdict) && pod.budget.of(size) > 0 {
            ledger.size = live.len() + missing;
            return Step::Evict(pod);
        }
        ledger.evicting.retain(|uid| *uid != pod.uid);
        return Step::Release(pod);
    }
    let is_unseen = |uid: &String| pods.iter().all(|(pod, _)| pod.uid != *uid);
    if let Some(unseen) = ledger.unproven.extract_if(.., |uid, _| is_unseen(uid)).next() {
        return Step::Forget(unseen);
    }
    let is_new = |pod: &Member| pod.created >= clock.opened;
    let replacements =
        pods.iter().filter(|(pod, _)| is_new(pod) && !ledger.evicting.contains(&pod.uid));
    let (proven, unproven): (Vec<&Pod>, Vec<_>) = replacements
        .partition(|(pod, verdict)| pod.is_ready && matches!(verdict, Verdict::Passing(_)));

    ledger.evicting.drain(..ledger.evicting.len() - missing);
    let entry = |(pod, _): &&Pod| (pod.uid.clone(), pod.name.clone());
    // A large scale-up must not outgrow the annotation.
    ledger.unproven = unproven.iter().take(500).map(entry).collect();
    let under_way = missing + unproven.len();
    let since = |time| Duration::try_from(clock.now.duration_since(time)).unwrap_or_default();
    let is_overdue = since(ledger.last_eviction.max(clock.started).max(clock.opened)) >= OVERDUE;

    let mut failing: Vec<_> = live.iter().copied().filter(|(_, it)| is_failing(it)).collect();
    let failing_anew = failing.iter().filter(|(pod, _)| is_new(pod)).count();
    let is_paused = failing_anew > 0 || ledger.retries > 0 && under_way > 0;
    if failing.is_empty() {
        // A replacement that never came, as after a scale-down, must not block the next failure.
        let is_calm = live.iter().all(|(_, it)| *it != Verdict::Suspect)
            && unproven.iter().all(|(pod, _)| pod.is_ready);
        return if under_way == 0 || is_overdue && is_calm {
            Step::Close
        } else {
            Step::Wait(None)
        };
    }

    failing.retain(|(pod, _)| pod.budget.of(size) > 0);
    // A PodDisruptionBudget lets a Pod go sooner if it is not Ready.
    failing.sort_by_key(|(pod, _)| (pod.is_ready, ordinal(pod)));
    let in_the_way = |pod: &Member| {
        let is_ordered = ledger.workload.kind == "StatefulSet";
        let mut earlier = live.iter().filter(|(it, _)| is_ordered && ordinal(it) < ordinal(pod));
        earlier.find(|(it, verdict)| !it.is_ready || *verdict >= Verdict::Suspect).map(|it| it.1)
    };
    let Some((first, _)) = failing.first() else { return Step::Wait(Some(Obstacle::Forbidden)) };
    let mut free = failing.iter().filter(|(pod, _)| in_the_way(pod).is_none());
    let pod = if is_paused {
        let back_off = LAST_RETRY.min(FIRST_RETRY * 2_u32.pow(ledger.retries.min(10)));
        let newest = free.filter(|(pod, _)| is_new(pod)).max_by_key(|(pod, _)| pod.created);
        match newest.filter(|(pod, _)| under_way - failing_anew < pod.budget.of(size)) {
            Some((pod, _)) if since(ledger.last_eviction) >= back_off => pod,
            _ => return Step::Wait(Some(Obstacle::ReplacementFails)),
        }
    } else if under_way >= first.budget.of(size) {
        return Step::Wait(Some(if is_overdue { Obstacle::Overdue } else { Obstacle::Budget }));
    } else {
        // A replacement may pass just because an outage has ended. So only a probe that failed
        // after that shows that another Pod needs replacing.
        let proof = proven.iter().map(|(_, verdict)| *verdict).max();
        let fails_still = |verdict: &Verdict| match (proof, *verdict) {
            (Some(Verdict::Passing(since)), Verdict::Failing(after)) => after >= since,
            _ => true,
        };
        match free.find(|(pod, verdict)| fails_still(verdict) && under_way < pod.budget.of(size)) {
            Some((pod, _)) => pod,
            None => {
                let is_stuck = in_the_way(first).is_some_and(|it| it < Verdict::Suspect);
                return Step::Wait(is_stuck.then_some(Obstacle::EarlierPodUnready));
            }
        }
    };
    ledger.evicting.push(pod.uid.clone());
    ledger.retries = if is_paused { ledger.retries.saturating_add(1) } else { 0 };
    (ledger.size, ledger.last_eviction) = (live.len() + missing, clock.now);
    Step::Evict(pod)
}

/// Sorts `db-2` before `db-10`.
fn ordinal(pod: &Member) -> (usize, &str) {
    (pod.name.len(), &pod.name)
}

#[cfg(test)]
mod tests;
