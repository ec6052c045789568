//! Which Pods may be held, and for how long.

use std::{collections::BTreeSet, num::NonZeroU32};

use crate::{
    document::{Cursor, Document, FieldError, Json},
    names::fingerprint,
    pod::annotation,
    probe_backup::{self, SAFE_TO_EVICT, THRESHOLD},
};

const SAFE_VOLUMES: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";

/// Why the guard could not replace this Pod, or not without loss.
pub fn objection(pod: &mut Cursor, is_owned: bool) -> Result<Option<String>, FieldError> {
    let safe_to_evict = pod.peek(&annotation(SAFE_TO_EVICT));
    let restart_policy = pod.string(&["spec", "restartPolicy"])?;
    Ok(if !is_owned {
        Some("the Pod has no controlling owner to replace it".to_owned())
    } else if !matches!(restart_policy.as_deref(), None | Some("" | "Always")) {
        Some("restartPolicy is not Always".to_owned())
    } else {
        match safe_to_evict.as_deref() {
            Some("false") => Some(format!("annotation {SAFE_TO_EVICT} is \"false\"")),
            Some("true") => None,
            _ => local_volume(pod)?
                .map(|index| format!("eviction wipes spec.volumes[{index}]; see {SAFE_TO_EVICT}")),
        }
    })
}

/// The first volume whose data would outlive a restart, but not an eviction. As for the cluster
/// autoscaler, an `emptyDir` in memory does not count: it holds sockets and scratch data.
fn local_volume(pod: &mut Cursor) -> Result<Option<usize>, FieldError> {
    let safe = pod.peek(&annotation(SAFE_VOLUMES)).unwrap_or_default();
    let mut listed = BTreeSet::new();
    listed.extend(safe.split(',').map(str::trim));
    for (index, mut volume) in pod.items(&["spec", "volumes"])?.enumerate() {
        if volume.value(&[])?.and_then(Json::spelling).is_some_and(is_plainly_not_local) {
            continue;
        }
        let mut members = volume.members(&[])?.iter();
        let source = members.find(|(key, value)| key != "name" && !value.is_null());
        let is_local = match source.map(|(key, _)| &**key) {
            // The API server makes an emptyDir of a volume with no source.
            None | Some("ephemeral") => true,
            Some("emptyDir") => {
                volume.string(&["emptyDir", "medium"])?.is_none_or(|it| it.is_empty())
            }
            Some(_) => false,
        };
        if is_local {
            let name = volume.required_string(&["name"])?;
            if !listed.contains(&*name) {
                return Ok(Some(index));
            }
        }
    }
    Ok(None)
}

/// Whether a volume's first object, which is its source, is of a kind that eviction spares. Pods
/// can have dozens of volumes, and opening each would be most of what Hold adds.
fn is_plainly_not_local(volume: &str) -> bool {
    let Some((before, _)) = volume.get(1..).and_then(|rest| rest.split_once('{')) else {
        return false;
    };
    [r#""configMap":"#, r#""secret":"#, r#""projected":"#].iter().any(|key| before.ends_with(key))
}

/// Raises the threshold so that the kubelet waits between `seconds` and twice that longer.
/// The request's `uid` picks the point, so that a workload's Pods do not restart together.
pub fn raise(probe: &mut Cursor, seconds: NonZeroU32, uid: &str) -> Result<(), FieldError> {
    let (seconds, period) = (u64::from(seconds.get()), u64::from(probe_backup::period(probe)?));
    let fewest = seconds.div_ceil(period);
    let choices = (2 * seconds / period).saturating_sub(fewest) + 1;
    let raised = u64::from(probe_backup::threshold(probe)?) + fewest + fingerprint(uid) % choices;
    probe.set(&[THRESHOLD], i64::from(i32::try_from(raised).unwrap_or(i32::MAX)))
}

/// Whether `live` differs from `saved` only by a higher threshold.
pub fn is_held(live: Json, saved: Json) -> bool {
    match (split(live), split(saved)) {
        (Ok((raised, live)), Ok((original, saved))) => raised > original && live == saved,
        _ => false,
    }
}

/// A probe's threshold, and its other fields without the API server's defaults: a backup that a
/// preview wrote has none, while its probe gets them on the way to the policy.
fn split(probe: Json) -> Result<(u32, Json), FieldError> {
    let mut document = Document::new(probe);
    let mut probe = document.cursor();
    let threshold = probe_backup::threshold(&mut probe)?;
    probe.remove(&[THRESHOLD])?;
    let defaults: [(&[&str], Json); _] = [
        (&["initialDelaySeconds"], 0.into()),
        (&["periodSeconds"], i64::from(probe_backup::DEFAULT_PERIOD).into()),
        (&["timeoutSeconds"], 1.into()),
        (&["successThreshold"], 1.into()),
        (&["httpGet", "path"], "/".into()),
        (&["httpGet", "scheme"], "HTTP".into()),
        (&["grpc", "service"], "".into()),
    ];
    for (keys, default) in defaults {
        if probe.value(keys)? == Some(&default) {
            probe.remove(keys)?;
        }
    }
    Ok((threshold, document.into_json()))
}
