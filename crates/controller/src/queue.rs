//! Runs tasks concurrently, but one at a time for each workload, and retries those that fail.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
    pin::pin,
    time::Duration,
};

use futures::{
    StreamExt,
    channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded},
    future::join_all,
};
use kube::runtime::{scheduler, scheduler::ScheduleRequest};
use tokio::time::Instant;

use crate::{decide::routing::Job, model::WorkloadKey};

const WORKERS: usize = 16;
const FIRST_RETRY: Duration = Duration::from_millis(50);
const LAST_RETRY: Duration = Duration::from_secs(30);

pub type Task = (Job, WorkloadKey);

pub struct Queue {
    lanes: Vec<UnboundedSender<ScheduleRequest<Task>>>,
    hasher: RandomState,
}

pub struct Workers(Vec<UnboundedReceiver<ScheduleRequest<Task>>>);

impl Queue {
    pub fn new() -> (Self, Workers) {
        let (lanes, receivers) = (0..WORKERS).map(|_| unbounded()).unzip();
        (Self { lanes, hasher: RandomState::new() }, Workers(receivers))
    }

    pub fn extend(&self, tasks: Vec<Task>) {
        tasks.into_iter().for_each(|task| self.add(task, Duration::ZERO));
    }

    fn add(&self, task: Task, delay: Duration) {
        let lane = &self.lanes[self.hasher.hash_one(&task.1) as usize % WORKERS];
        // It fails only while the workers are being dropped.
        let _ =
            lane.unbounded_send(ScheduleRequest { message: task, run_at: Instant::now() + delay });
    }
}

impl Workers {
    /// `work` says whether it succeeded. Never returns.
    pub async fn run(self, queue: &Queue, work: impl AsyncFn(&Task) -> bool) {
        let lane = async |requests| {
            // The scheduler merges the requests for a task that has yet to run.
            let mut tasks = pin!(scheduler(requests));
            let mut delays = HashMap::<Task, Duration>::new();
            while let Some(task) = tasks.next().await {
                let last_delay = delays.remove(&task);
                if !work(&task).await {
                    let delay = last_delay.map_or(FIRST_RETRY, |delay| LAST_RETRY.min(delay * 2));
                    delays.insert(task.clone(), delay);
                    queue.add(task, delay);
                }
            }
        };
        join_all(self.0.into_iter().map(lane)).await;
    }
}
