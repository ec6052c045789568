//! Takes out the source cluster's service account token, so that this cluster adds its own.

use std::{borrow::Cow, collections::BTreeSet};

use super::CONTAINER_LISTS;
use crate::document::{Cursor, FieldError};

const MOUNT_PATH: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

/// Removes each token mount, and then each of their volumes that nothing else mounts.
pub(super) fn remove(spec: &mut Cursor) -> Result<(), FieldError> {
    let (mut unmounted, mut in_use) = (BTreeSet::new(), BTreeSet::new());
    retain_mounts(spec, |name, mount| {
        let is_token = mount.string(&["mountPath"])?.as_deref() == Some(MOUNT_PATH);
        if is_token { &mut unmounted } else { &mut in_use }.insert(name);
        Ok(!is_token)
    })?;
    spec.retain(&["volumes"], |mut volume| {
        let name = volume.required_string(&["name"])?;
        Ok(!unmounted.contains(&name) || in_use.contains(&name))
    })
}

/// Stock Admiralty removes the token's volume even when another path still mounts it.
pub(super) fn remove_dangling_mounts(spec: &mut Cursor) -> Result<(), FieldError> {
    let mut volumes = BTreeSet::new();
    for mut volume in spec.items(&["volumes"])? {
        volumes.insert(volume.required_string(&["name"])?);
    }
    retain_mounts(spec, |name, _| {
        Ok(!name.starts_with("kube-api-access-") || volumes.contains(&name))
    })
}

fn retain_mounts<'a>(
    spec: &mut Cursor<'_, 'a>,
    mut keep: impl FnMut(Cow<'a, str>, &mut Cursor<'_, 'a>) -> Result<bool, FieldError>,
) -> Result<(), FieldError> {
    for list in CONTAINER_LISTS {
        for mut container in spec.items(&[list])? {
            container.retain(&["volumeMounts"], |mut mount| {
                keep(mount.required_string(&["name"])?, &mut mount)
            })?;
        }
    }
    Ok(())
}
