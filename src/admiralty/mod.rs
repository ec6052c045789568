//! Admiralty's names and formats, which proxy-pod and delegate-pod share.

pub(crate) mod manifest;

use std::borrow::Cow;

use crate::names::KeyPrefix;

/// The API group of Targets and PodChaperons.
pub const GROUP: &str = "multicluster.admiralty.io";
/// The `apiVersion` of Targets and PodChaperons.
pub const API_VERSION: &str = "multicluster.admiralty.io/v1alpha1";
pub(crate) const DEFAULT_PREFIX: KeyPrefix = KeyPrefix(Cow::Borrowed("multicluster.admiralty.io/"));

// These follow the key prefix.
pub(crate) const MANIFEST: &str = "sourcepod-manifest";
pub(crate) const USE_CONSTRAINTS: &str = "use-constraints-from-spec-for-proxy-pod-scheduling";

impl KeyPrefix {
    pub(crate) fn key(&self, name: &str) -> String {
        [self, name].concat()
    }
}
