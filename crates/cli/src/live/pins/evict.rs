//! `--evict`: replaces Pods without taking a whole workload down.

use std::{collections::BTreeSet, time::Duration};

use anyhow::{Result, bail, ensure};
use podwright::kruise::Labels;
use podwright_controller::{
    placement::{
        model::{Pod, WirePod},
        pins::describe,
    },
    runtime::ObjectKey,
};
use tokio::time::{Instant, sleep};

use super::{
    How,
    survey::{Entry, Survey},
};
use crate::live::{Session, resource, say};

/// Also the longest that the policy takes to see a record.
const INTERVAL: Duration = Duration::from_secs(1);

/// Pods that are not Ready go first. A Ready Pod goes only once its workload is whole again.
/// A move is over only once each successor is Ready at the `destination`.
pub async fn in_turn(
    session: &Session,
    survey: &Survey,
    entries: Vec<&Entry>,
    destination: &Labels,
    how: &How,
) -> Result<()> {
    let mut pods: Vec<_> = entries.iter().filter_map(|it| Some((*it, it.pod.as_ref()?))).collect();
    for (entry, _) in pods.extract_if(.., |(_, pod)| pod.owner_uid.is_none()) {
        say(&format!("leave {} running: it has no owner to replace it", entry.key))?;
    }
    pods.sort_by_key(|(_, pod)| pod.is_ready);
    let (timeout, total) = (how.timeout.unsigned_abs(), pods.len());
    let tell = |index: usize, key: &ObjectKey| {
        say(&format!("evict {key} ({} of {total}){}", index + 1, how.dry_run.suffix()))
    };
    if how.dry_run.is_on() {
        for (index, (entry, _)) in pods.iter().enumerate() {
            tell(index, &entry.key)?;
        }
        return Ok(());
    }
    let await_successor = async |entry: &Entry| {
        let node = wait_until_ready(session, &entry.key, timeout).await?;
        check_arrival(entry, survey.nodes.get(&node), destination)
    };
    let evicted = BTreeSet::from_iter(pods.iter().map(|(entry, _)| &entry.key));
    let mut down = Vec::from_iter(survey.unready.iter().filter(|(_, pod)| !evicted.contains(pod)));
    let mut away = Vec::<&Entry>::new();
    sleep(INTERVAL).await;
    for (index, &(entry, pod)) in pods.iter().enumerate() {
        let must_wait_for = |state: &ObjectKey| pod.is_ready && *state == entry.state.key;
        for earlier in away.extract_if(.., |it| must_wait_for(&it.state.key)) {
            await_successor(earlier).await?;
        }
        for (_, sibling) in down.extract_if(.., |(state, _)| must_wait_for(state)) {
            wait_until_ready(session, sibling, timeout).await?;
        }
        tell(index, &entry.key)?;
        evict(session, &entry.key, pod, timeout).await?;
        away.push(entry);
    }
    for entry in away.into_iter().filter(|_| !destination.is_empty()) {
        await_successor(entry).await?;
    }
    Ok(())
}

/// The template wins over a record, and only the successor shows whether it did.
fn check_arrival(entry: &Entry, node: Option<&Labels>, destination: &Labels) -> Result<()> {
    let mut required = destination.clone();
    required.retain(|key, _| entry.state.spec.required_keys().contains(key));
    ensure!(
        node.is_none_or(|node| required.iter().all(|(key, it)| node.get(key) == Some(it))),
        "{} did not go to {}, so no more Pods were evicted; if its template rules that place out, change the template",
        entry.key,
        describe(&required)
    );
    Ok(())
}

async fn evict(session: &Session, key: &ObjectKey, pod: &Pod, timeout: Duration) -> Result<()> {
    let (start, mut has_told) = (Instant::now(), false);
    while let Err(error) = session.api.evict(key, &pod.uid).await {
        match error.status() {
            // That Pod is gone already.
            Some(status) if matches!(status.code, 404 | 409) => break,
            Some(status) if status.code == 429 && start.elapsed() >= timeout => {
                bail!("a PodDisruptionBudget still holds {key}; {TO_GO_ON}")
            }
            Some(status) if status.code == 429 => {
                if !std::mem::replace(&mut has_told, true) {
                    say(&format!("wait for a PodDisruptionBudget to let {key} go"))?;
                }
                sleep(INTERVAL).await;
            }
            _ => return Err(session.explain(error)),
        }
    }
    Ok(())
}

/// Gives the Pod's Node. An evicted Pod is terminating, so only its successor can be Ready.
async fn wait_until_ready(session: &Session, key: &ObjectKey, timeout: Duration) -> Result<String> {
    say(&format!("wait for {key} to be Ready again"))?;
    let start = Instant::now();
    while start.elapsed() < timeout {
        let found: Option<WirePod> = session
            .api
            .get(&resource("v1", "Pod", "pods"), key)
            .await
            .map_err(|error| session.explain(error))?;
        if let Some(pod) = found.as_ref().map(Pod::from).filter(|it| it.is_ready) {
            return Ok(pod.node_name.unwrap_or_default());
        }
        sleep(INTERVAL).await;
    }
    bail!("{key} is not Ready again, so no more Pods were evicted; {TO_GO_ON}")
}

const TO_GO_ON: &str = "the Pods that are left show as Released in `podwright pins`";
