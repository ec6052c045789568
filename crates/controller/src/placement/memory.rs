//! What the job has seen of a workload that the cluster no longer shows.
//!
//! A restart loses it. That errs towards keeping records as they are.

use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap},
    rc::Rc,
    time::Duration,
};

use podwright::kruise::Labels;
use tokio::time::Instant;

use super::model::{Node, Pod, WorkloadKey};

/// How many writes of a workload's records may follow each other without a pause.
const UNPAUSED_WRITES: u32 = 10;
/// Each write stores every record again, so after those the pause grows with their number.
const PAUSE_PER_RECORD: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// A Pod as it last was Ready, until that is recorded.
pub struct Departure {
    pub pod: Rc<Pod>,
    pub node: Option<Rc<Node>>,
    /// `None` if the Pod went while nothing was watching.
    pub annotations: Option<Labels>,
}

#[derive(Default)]
pub struct Memory {
    /// By Pod name.
    pub departures: BTreeMap<String, Rc<Departure>>,
    /// Tells a deleted workload from one that is yet to come, as after a restore.
    pub was_deleted: bool,
    /// When each Pod was evicted for being pinned to a deleted Node.
    pub evicted: BTreeMap<String, Instant>,
    /// The version of a PersistentPodState that our last write replaced.
    pub replaced_version: Option<String>,
    /// When the writes so far would have ended, had each been followed by its pause.
    paid_until: Option<Instant>,
}

impl Memory {
    /// How long to let changes gather before the next write of this many records.
    pub fn pause(&self, records: usize) -> Duration {
        let debt = self.paid_until.map(|it| it.saturating_duration_since(Instant::now()));
        debt.unwrap_or_default().saturating_sub(pause_after(records) * UNPAUSED_WRITES)
    }

    pub fn count_write(&mut self, records: usize) {
        let now = Instant::now();
        self.paid_until =
            Some(self.paid_until.map_or(now, |it| it.max(now)) + pause_after(records));
    }
}

fn pause_after(records: usize) -> Duration {
    LONGEST_PAUSE.min(PAUSE_PER_RECORD * u32::try_from(records).unwrap_or(u32::MAX))
}

/// The closures do not come back here, so the `RefCell` cannot panic.
#[derive(Default)]
pub struct Memories(RefCell<HashMap<WorkloadKey, Memory>>);

impl Memories {
    pub fn with<T>(&self, workload: &WorkloadKey, act: impl FnOnce(&mut Memory) -> T) -> T {
        act(self.0.borrow_mut().entry(workload.clone()).or_default())
    }

    pub fn forget(&self, workload: &WorkloadKey) {
        self.0.borrow_mut().remove(workload);
    }
}
