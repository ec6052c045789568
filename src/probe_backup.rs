//! What liveness-backup writes on a Pod, and the guard reads.
//!
//! The backup is OpenKruise's format: `[{"name":"web","livenessProbe":{...}}]`.

use std::{borrow::Cow, collections::BTreeMap, str::FromStr};

use crate::document::{Cursor, Document, FieldError, Json};

/// The annotation that holds the backup, unless the settings name another.
pub const ANNOTATION: &str = "apps.kruise.io/container-probe-context";
/// The label of a held Pod. Its value is [`HELD`].
pub const LABEL: &str = "podwright.io/liveness";
/// The value of [`LABEL`].
pub const HELD: &str = "held";
/// The annotation with a workload's [`MaxUnavailable`].
pub const MAX_UNAVAILABLE: &str = "podwright.io/max-unavailable";
/// The cluster autoscaler's annotation, by which a Pod allows or forbids its own eviction.
pub const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
/// Kubernetes' `failureThreshold` for a probe that gives none.
const DEFAULT_THRESHOLD: u32 = 3;
/// Kubernetes' `periodSeconds` for a probe that gives none.
pub const DEFAULT_PERIOD: u32 = 10;

pub(crate) const PROBE: &str = "livenessProbe";
pub(crate) const THRESHOLD: &str = "failureThreshold";

/// The entries of a backup, by container name.
#[derive(Default)]
pub struct Backup<'a>(BTreeMap<Cow<'a, str>, Document<'a>>);

impl<'a> Backup<'a> {
    /// `None` if the text is not a backup.
    pub fn read(text: &'a str) -> Option<Self> {
        let mut list = Document::new(Json::parse_whole(text).ok()?);
        let mut entries = BTreeMap::new();
        for mut entry in list.cursor().items(&[]).ok()? {
            entries.insert(entry.peek(&["name"])?, Document::new(entry.value(&[]).ok()??.clone()));
        }
        Some(Self(entries))
    }

    /// The `failureThreshold` that a container's author wrote.
    pub fn threshold(&mut self, container: &str) -> Option<u32> {
        threshold(&mut self.0.get_mut(container)?.cursor().object(&[PROBE]).ok()?).ok()
    }

    pub(crate) fn probe(&mut self, container: &str) -> Option<Json<'a>> {
        self.0.get_mut(container)?.cursor().value(&[PROBE]).ok()?.cloned()
    }

    /// Saves a probe, and keeps whatever else the container's entry holds.
    pub(crate) fn save(&mut self, name: Cow<'a, str>, probe: Json<'a>) -> Result<(), FieldError> {
        let new = || Document::new(Json::object([("name", name.clone())]));
        self.0.entry(name.clone()).or_insert_with(new).cursor().set(&[PROBE], probe)
    }

    /// The entries of these containers in this order, as compact JSON.
    pub(crate) fn write(mut self, containers: &[Cow<'a, str>]) -> String {
        let entries = containers.iter().filter_map(|name| self.0.remove(name));
        Json::array(entries.map(Document::into_json)).to_text()
    }
}

pub(crate) fn threshold(probe: &mut Cursor) -> Result<u32, FieldError> {
    count(probe, THRESHOLD, DEFAULT_THRESHOLD)
}

pub(crate) fn period(probe: &mut Cursor) -> Result<u32, FieldError> {
    count(probe, "periodSeconds", DEFAULT_PERIOD)
}

/// As in the API server, 0 stands for the default.
fn count(probe: &mut Cursor, key: &str, default: u32) -> Result<u32, FieldError> {
    let parse = |value: &Json| u32::try_from(value.spelling()?.parse::<i32>().ok()?).ok();
    match probe.value(&[key])?.map(parse) {
        None | Some(Some(0)) => Ok(default),
        Some(Some(count)) => Ok(count),
        Some(None) => Err(probe.must_be(&[key], "an integer from 0 to 2147483647")),
    }
}

/// How many of one workload's Pods the guard may be replacing at a time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MaxUnavailable {
    /// This many.
    Pods(u32),
    /// This share of the workload's Pods, rounded up.
    Percent(u32),
}

impl MaxUnavailable {
    /// The number of Pods, in a workload of `total`.
    pub fn of(self, total: usize) -> usize {
        match self {
            Self::Pods(count) => count as usize,
            Self::Percent(share) => (total * share as usize).div_ceil(100),
        }
    }
}

impl Default for MaxUnavailable {
    fn default() -> Self {
        Self::Pods(1)
    }
}

/// The annotation [`MAX_UNAVAILABLE`] cannot be read.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("annotation {MAX_UNAVAILABLE} is not a number or a percentage up to 100%, so 1 applies")]
pub struct BadMaxUnavailable;

impl FromStr for MaxUnavailable {
    type Err = BadMaxUnavailable;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = match text.strip_suffix('%') {
            Some(share) => share.parse().ok().filter(|share| *share <= 100).map(Self::Percent),
            None => text.parse().ok().map(Self::Pods),
        };
        parsed.ok_or(BadMaxUnavailable)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn max_unavailable_is_a_number_or_a_percentage_that_rounds_up() {
        let of_ten = |text: &str| text.parse::<MaxUnavailable>().ok().map(|it| it.of(10));
        let valid = ["0", "3", "0%", "1%", "25%", "100%"];
        assert_eq!(valid.map(of_ten), [0, 3, 0, 1, 3, 10].map(Some));
        assert_eq!(["", "-1", "1.5", "101%", "%", "one", " 1"].map(of_ten), [None; 7]);
    }

    #[test]
    fn a_backup_gives_each_containers_threshold_or_the_default() {
        let text = r#"[{"name":"a","livenessProbe":{"failureThreshold":5}},{"name":"b","livenessProbe":{}},
            {"name":"c","livenessProbe":{"failureThreshold":"5"}},{"name":"d"}]"#;
        let mut backup = Backup::read(text).unwrap();
        let thresholds = ["a", "b", "c", "d", "e"].map(|name| backup.threshold(name));
        assert_eq!(thresholds, [Some(5), Some(3), None, None, None]);
    }
}
