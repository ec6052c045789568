//! `--evict`: replaces Pods without taking a whole workload down.

use std::time::Duration;

use anyhow::{Result, bail};
use podwright_controller::{
    placement::model::{Pod, WirePod},
    runtime::ObjectKey,
};
use tokio::time::{Instant, sleep};

use super::{How, survey::Entry};
use crate::live::{Session, resource, say};

/// Also the longest that the policy takes to see a record.
const INTERVAL: Duration = Duration::from_secs(1);

/// Pods that are not Ready go first. A Ready Pod goes only once its workload is whole again.
pub async fn in_turn(session: &Session, entries: Vec<&Entry>, how: &How) -> Result<()> {
    let mut pods: Vec<_> = entries.iter().filter_map(|it| Some((*it, it.pod.as_ref()?))).collect();
    for (entry, _) in pods.extract_if(.., |(_, pod)| pod.owner_uid.is_none()) {
        say(&format!("leave {} running: it has no owner to replace it", entry.key))?;
    }
    pods.sort_by_key(|(_, pod)| pod.is_ready);
    let (timeout, mut away) = (how.timeout.unsigned_abs(), Vec::<(&Entry, &Pod)>::new());
    for (index, &(entry, pod)) in pods.iter().enumerate() {
        if index == 0 && !how.dry_run.is_on() {
            sleep(INTERVAL).await;
        }
        for (earlier, evicted) in
            away.extract_if(.., |(it, _)| pod.is_ready && it.state.key == entry.state.key)
        {
            wait_for_successor(session, &earlier.key, evicted, timeout).await?;
        }
        say(&format!(
            "evict {} ({} of {}){}",
            entry.key,
            index + 1,
            pods.len(),
            how.dry_run.suffix()
        ))?;
        if !how.dry_run.is_on() {
            evict(session, &entry.key, pod, timeout).await?;
            away.push((entry, pod));
        }
    }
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

async fn wait_for_successor(
    session: &Session,
    key: &ObjectKey,
    evicted: &Pod,
    timeout: Duration,
) -> Result<()> {
    say(&format!("wait for {key} to be Ready again"))?;
    let start = Instant::now();
    while start.elapsed() < timeout {
        let found: Option<WirePod> = session
            .api
            .get(&resource("v1", "Pod", "pods"), key)
            .await
            .map_err(|error| session.explain(error))?;
        if found.as_ref().map(Pod::from).is_some_and(|it| it.uid != evicted.uid && it.is_ready) {
            return Ok(());
        }
        sleep(INTERVAL).await;
    }
    bail!("{key} is not Ready again, so no more Pods were evicted; {TO_GO_ON}")
}

const TO_GO_ON: &str = "the Pods that are left show as Released in `podwright pins`";
