//! Which ordinals of a StatefulSet have a Pod.

use serde_json::Value;

/// The first `replicas` integers from `ordinals.start` that are not in `reserveOrdinals`.
#[derive(Clone, Debug, PartialEq)]
pub struct Ordinals {
    start: u64,
    /// `None` if the kind has no `spec.replicas`.
    replicas: Option<u64>,
    /// Inclusive ranges, sorted and disjoint. They are never expanded, as one may be huge.
    reserved: Vec<(u64, u64)>,
}

impl Ordinals {
    /// Takes those three fields of a spec. `None` if one is not what a StatefulSet's would be.
    pub fn new(replicas: &Value, ordinals: &Value, reserve_ordinals: &Value) -> Option<Self> {
        let optional = |value: &Value| match value {
            Value::Null => Some(None),
            value => ordinal(value.as_u64()?).map(Some),
        };
        let mut ranges = match reserve_ordinals {
            Value::Null => Vec::new(),
            list => list.as_array()?.iter().map(range).collect::<Option<_>>()?,
        };
        ranges.sort_unstable();
        let mut reserved: Vec<(u64, u64)> = Vec::new();
        for (first, last) in ranges {
            match reserved.last_mut() {
                Some((_, end)) if first <= *end + 1 => *end = last.max(*end),
                _ => reserved.push((first, last)),
            }
        }
        let start = optional(&ordinals["start"])?.unwrap_or(0);
        Some(Self { start, replicas: optional(replicas)?, reserved })
    }

    /// The ordinal of the first Pod.
    pub fn first(&self) -> u64 {
        self.first_from(self.start)
    }

    /// The ordinals that have a Pod, in order. Without `replicas` that is only the first.
    pub fn live(&self) -> impl Iterator<Item = u64> {
        let all = std::iter::successors(Some(self.first()), |last| Some(self.first_from(last + 1)));
        all.take(usize::try_from(self.count()).unwrap_or(usize::MAX))
    }

    /// How many [`Self::live`] gives.
    pub fn count(&self) -> u64 {
        self.replicas.unwrap_or(1)
    }

    fn first_from(&self, ordinal: u64) -> u64 {
        self.range_around(ordinal).map_or(ordinal, |(_, last)| last + 1)
    }

    /// Whether the workload certainly wants no Pod called `pod_name`.
    pub fn excludes(&self, pod_name: &str) -> bool {
        let (Some(ordinal), Some(replicas)) = (ordinal_of(pod_name), self.replicas) else {
            return false;
        };
        if ordinal < self.start || self.range_around(ordinal).is_some() {
            return true;
        }
        let reserved_below = |&(first, last): &(u64, u64)| {
            (last + 1).min(ordinal).saturating_sub(first.max(self.start))
        };
        ordinal - self.start - self.reserved.iter().map(reserved_below).sum::<u64>() >= replicas
    }

    fn range_around(&self, ordinal: u64) -> Option<&(u64, u64)> {
        self.reserved.iter().find(|(first, last)| (*first..=*last).contains(&ordinal))
    }
}

/// The number that ends the name of a StatefulSet's Pod.
pub fn ordinal_of(pod_name: &str) -> Option<u64> {
    ordinal(pod_name.rsplit_once('-')?.1.parse().ok()?)
}

/// Ordinals are 32-bit in the API, so the sums above cannot overflow.
fn ordinal(number: u64) -> Option<u64> {
    u32::try_from(number).ok().map(u64::from)
}

fn range(item: &Value) -> Option<(u64, u64)> {
    let text = item.as_str().map_or_else(|| item.to_string(), str::to_owned);
    let (first, last) = text.split_once('-').unwrap_or((&text, &text));
    let bound = |text: &str| ordinal(text.trim().parse().ok()?);
    Some((bound(first)?, bound(last)?)).filter(|(first, last)| first <= last)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn live(replicas: Value, start: Value, reserved: Value) -> Option<Vec<u64>> {
        let ordinals = Ordinals::new(&replicas, &json!({"start": start}), &reserved)?;
        let live: Vec<_> = (0..12).filter(|n| !ordinals.excludes(&format!("my-db-{n}"))).collect();
        assert!(live.first().is_none_or(|first| *first == ordinals.first()));
        if !replicas.is_null() {
            assert_eq!(Vec::from_iter(ordinals.live().take_while(|n| *n < 12)), live);
        }
        Some(live)
    }

    #[test]
    fn live_ordinals_count_from_start_and_skip_reserved() {
        assert_eq!(live(json!(3), json!(null), json!(null)), Some(vec![0, 1, 2]));
        assert_eq!(live(json!(0), json!(null), json!(null)), Some(vec![]));
        assert_eq!(live(json!(2), json!(5), json!([1])), Some(vec![5, 6]));
        assert_eq!(live(json!(3), json!(1), json!([5, "0-2", "2-3", "7"])), Some(vec![4, 6, 8]));
        assert_eq!(live(json!(3), json!(0), json!(["1-2000000000"])), Some(vec![0]));
    }

    #[test]
    fn nothing_is_excluded_without_certainty() {
        assert_eq!(live(json!(null), json!(null), json!(null)), Some((0..12).collect()));
        assert_eq!(live(json!("3"), json!(null), json!(null)), None);
        assert_eq!(live(json!(3), json!(null), json!(["3-1"])), None);
        let one = Ordinals::new(&json!(1), &json!(null), &json!(null));
        assert_eq!(one.map(|it| it.excludes("db-x7k2p")), Some(false));
    }
}
