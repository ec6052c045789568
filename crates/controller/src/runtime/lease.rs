//! Lets one of several processes work, through a [Lease].
//!
//! The crates for this write the Lease themselves, and leave no room for the holder's report.
//!
//! [Lease]: https://kubernetes.io/docs/concepts/architecture/leases/

use std::{collections::BTreeMap, time::Duration};

use k8s_openapi::{
    api::coordination::v1::{Lease, LeaseSpec},
    apimachinery::pkg::apis::meta::v1::MicroTime,
    jiff::Timestamp,
};
use kube::{Api, ResourceExt};
use tokio::time::{Instant, sleep, timeout_at};
use tracing::{info, warn};

use super::{ApiServer, Error, ObjectKey, Readiness, in_time};

/// A Lease that nobody has written for this long is free.
const DURATION: Duration = Duration::from_secs(15);
/// The holder stops this long after its last renewal, which is before another can start.
const GIVE_UP: Duration = Duration::from_secs(10);
const INTERVAL: Duration = Duration::from_secs(2);

pub struct Candidate {
    api: Api<Lease>,
    key: ObjectKey,
    identity: String,
}

impl Candidate {
    pub fn new(api: &ApiServer, key: ObjectKey) -> Self {
        let host = std::env::var("HOSTNAME").unwrap_or_default();
        let identity = format!("{host}_{:x}", Timestamp::now().as_nanosecond());
        Self { api: Api::namespaced(api.client.clone(), &key.namespace), key, identity }
    }

    /// Waits until this process holds the Lease. It is ready while it can stand by.
    pub async fn acquire(&self, readiness: &Readiness) {
        // Changes are timed by this process's clock, so clocks need not agree.
        let (mut version, mut changed) = (None, Instant::now());
        loop {
            let attempt = async {
                let lease = in_time(self.api.get_opt(&self.key.name)).await?.unwrap_or_default();
                if lease.resource_version() != version {
                    (version, changed) = (lease.resource_version(), Instant::now());
                }
                let is_free = self.may_write(&lease) || changed.elapsed() >= DURATION;
                if is_free {
                    self.write(lease).await?;
                }
                Ok::<_, Error>(is_free)
            };
            match attempt.await {
                Ok(true) => return info!(lease = %self.key, "holding the Lease"),
                Ok(false) => readiness.set(true),
                Err(error) if error.is_conflict() => {}
                Err(error) => {
                    warn!(lease = %self.key, %error, "cannot take the Lease; retrying");
                    readiness.set(false);
                }
            }
            sleep(INTERVAL).await;
        }
    }

    /// Renews the Lease with these annotations, and returns once it may be another's.
    pub async fn keep(&self, annotations: impl Fn() -> BTreeMap<String, String>) {
        let mut deadline = Instant::now() + GIVE_UP;
        loop {
            let start = Instant::now();
            let renewal = async {
                let mut lease = self.api.get_opt(&self.key.name).await?.unwrap_or_default();
                let is_ours = self.may_write(&lease);
                if is_ours {
                    lease.annotations_mut().extend(annotations());
                    self.write(lease).await?;
                }
                Ok::<_, Error>(is_ours)
            };
            match timeout_at(deadline, renewal).await {
                Ok(Ok(true)) => deadline = start + GIVE_UP,
                Ok(Err(error)) if start < deadline => warn!(%error, "cannot renew the Lease"),
                _ => return warn!(lease = %self.key, "lost the Lease"),
            }
            sleep(INTERVAL).await;
        }
    }

    fn may_write(&self, lease: &Lease) -> bool {
        let holder = lease.spec.as_ref().and_then(|spec| spec.holder_identity.as_ref());
        holder.is_none_or(|holder| holder.is_empty() || *holder == self.identity)
    }

    /// Fails if someone has written the Lease since it was read.
    async fn write(&self, mut lease: Lease) -> Result<Lease, Error> {
        lease.metadata.name = Some(self.key.name.clone());
        lease.spec = Some(LeaseSpec {
            holder_identity: Some(self.identity.clone()),
            lease_duration_seconds: Some(DURATION.as_secs() as i32),
            renew_time: Some(MicroTime(Timestamp::now())),
            ..LeaseSpec::default()
        });
        match lease.resource_version() {
            Some(_) => in_time(self.api.replace(&self.key.name, &Default::default(), &lease)).await,
            None => in_time(self.api.create(&Default::default(), &lease)).await,
        }
    }
}
