//! Runs tasks concurrently, never the same one twice at a time, and retries those that fail.
//!
//! kube's `Controller` does this for the objects of one kind that are in its store. A task here
//! may stand for an object of any of several kinds, or for one that does not exist.

use std::{
    collections::{HashMap, HashSet},
    hash::Hash,
    pin::pin,
    time::Duration,
};

use futures::{
    StreamExt,
    channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded},
    stream::FuturesUnordered,
};
use kube::runtime::{scheduler, scheduler::ScheduleRequest};
use tokio::time::Instant;

const WORKERS: usize = 32;
const FIRST_RETRY: Duration = Duration::from_millis(50);
const LAST_RETRY: Duration = Duration::from_secs(30);

/// When a task should run again, if nothing else calls for it sooner.
pub enum Again {
    Never,
    After(Duration),
    /// It failed. Each failure in a row doubles the delay.
    WithBackOff,
}

pub struct Queue<T>(UnboundedSender<ScheduleRequest<T>>);

pub struct Workers<T>(UnboundedReceiver<ScheduleRequest<T>>);

impl<T> Queue<T> {
    pub fn new() -> (Self, Workers<T>) {
        let (sender, receiver) = unbounded();
        (Self(sender), Workers(receiver))
    }

    pub fn extend(&self, tasks: impl IntoIterator<Item = T>) {
        tasks.into_iter().for_each(|task| self.add(task, Duration::ZERO));
    }

    fn add(&self, message: T, delay: Duration) {
        // It fails only while the workers are being dropped.
        let _ = self.0.unbounded_send(ScheduleRequest { message, run_at: Instant::now() + delay });
    }
}

impl<T: Clone + Eq + Hash + Unpin> Workers<T> {
    /// Never returns.
    pub async fn run(self, queue: &Queue<T>, work: impl AsyncFn(&T) -> Again) {
        // The scheduler merges the requests for a task that has yet to run.
        let mut due = pin!(scheduler(self.0));
        let (mut running, mut busy) = (FuturesUnordered::new(), HashSet::new());
        let (mut delays, work) = (HashMap::<T, Duration>::new(), &work);
        loop {
            let mut free = due.as_mut().hold_unless(|task| !busy.contains(task));
            tokio::select! {
                Some(task) = free.next(), if running.len() < WORKERS => {
                    busy.insert(task.clone());
                    running.push(async move { (work(&task).await, task) });
                }
                Some((again, task)) = running.next() => {
                    busy.remove(&task);
                    let last_delay = delays.remove(&task);
                    match again {
                        Again::Never => {}
                        Again::After(delay) => queue.add(task, delay),
                        Again::WithBackOff => {
                            let delay = last_delay.map_or(FIRST_RETRY, |it| LAST_RETRY.min(it * 2));
                            delays.insert(task.clone(), delay);
                            queue.add(task, delay);
                        }
                    }
                }
            }
        }
    }
}
