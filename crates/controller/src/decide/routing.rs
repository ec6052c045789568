//! Which changes call for which work.

use crate::model::{Pod, Workload};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Job {
    /// Create, update or delete the PersistentPodState that a workload's annotations ask for.
    Generate,
    /// Bring the records of the PersistentPodStates that target a workload up to date.
    Record,
}

/// Whether a Pod's change bears on a PersistentPodState that persists these annotations.
pub fn pod_matters<'k>(
    old: Option<&Pod>,
    new: Option<&Pod>,
    mut persisted: impl Iterator<Item = &'k str>,
) -> bool {
    match (old, new) {
        (_, None) => true,
        (None, Some(new)) => new.is_ready,
        (Some(old), Some(new)) => {
            (new.is_ready && (!old.is_ready || old.node_name != new.node_name))
                || (new.is_terminating && !old.is_terminating)
                || (new.owner.is_some() && old.owner != new.owner)
                || persisted.any(|key| !old.annotations.agree_on(&new.annotations, key))
        }
    }
}

pub fn workload_jobs(old: Option<&Workload>, new: Option<&Workload>) -> impl Iterator<Item = Job> {
    let (generate, record) = match (old, new) {
        (Some(old), Some(new)) if old.uid == new.uid => (
            old.opt_in != new.opt_in,
            old.ordinals != new.ordinals || old.is_terminating != new.is_terminating,
        ),
        (_, new) => (new.is_some(), true),
    };
    generate.then_some(Job::Generate).into_iter().chain(record.then_some(Job::Record))
}

#[cfg(test)]
mod tests {
    use podwright::ordinals::Ordinals;
    use serde_json::Value;

    use super::{Job::*, *};
    use crate::model::{Digests, OptIn};

    #[test]
    fn only_the_listed_pod_changes_matter() {
        let matters =
            |old: Option<&Pod>, new: Option<&Pod>| pod_matters(old, new, ["kept"].into_iter());
        let annotated = |key: &str| Pod {
            annotations: Digests::of(&[(key.into(), "1".into())].into()),
            ..Pod::default()
        };
        let pending = Pod::default();
        let ready = Pod { is_ready: true, ..Pod::default() };
        let terminating = Pod { is_terminating: true, ..Pod::default() };
        let adopted = Pod { owner: Some(Default::default()), ..Pod::default() };
        let scheduled = Pod { node_name: Some("node".into()), ..Pod::default() };
        for new in [&ready, &terminating, &adopted, &annotated("kept")] {
            assert!(matters(Some(&pending), Some(new)), "{new:?}");
            assert!(!matters(Some(new), Some(new)), "{new:?}");
        }
        assert!(matters(Some(&pending), None));
        assert!(matters(None, Some(&ready)));
        assert!(!matters(None, Some(&pending)));
        assert!(!matters(Some(&ready), Some(&pending)));
        assert!(!matters(Some(&pending), Some(&scheduled)));
        assert!(!matters(Some(&pending), Some(&annotated("other"))));
    }

    #[test]
    fn each_workload_change_leads_to_its_job() {
        let jobs = |old, new| workload_jobs(old, new).collect::<Vec<_>>();
        let plain = Workload::default();
        let opted_in = Workload {
            opt_in: OptIn { required: "zone".into(), ..OptIn::default() },
            ..Workload::default()
        };
        let scaled = Workload {
            ordinals: Ordinals::new(&3.into(), &Value::Null, &Value::Null),
            ..Workload::default()
        };
        let terminating = Workload { is_terminating: true, ..Workload::default() };
        let recreated = Workload { uid: "new".into(), ..Workload::default() };
        assert_eq!(jobs(None, Some(&plain)), [Generate, Record]);
        assert_eq!(jobs(Some(&plain), Some(&recreated)), [Generate, Record]);
        assert_eq!(jobs(Some(&plain), Some(&opted_in)), [Generate]);
        assert_eq!(jobs(Some(&plain), Some(&scaled)), [Record]);
        assert_eq!(jobs(Some(&plain), Some(&terminating)), [Record]);
        assert_eq!(jobs(Some(&plain), None), [Record]);
        assert_eq!(jobs(Some(&plain), Some(&plain)), []);
    }
}
