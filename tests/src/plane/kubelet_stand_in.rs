//! A Node whose kubelet is only a server of probe counters, on loopback.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Write,
    net::{SocketAddr, TcpListener},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use axum::{
    Router,
    http::{HeaderMap, StatusCode},
    routing::get,
};
use axum_server::{Handle, tls_rustls::RustlsConfig};
use serde_json::{Value, json};

use super::{Api, Authority, api::RUNTIME};
use crate::merged;

/// What is wrong with a kubelet. Its answers still hold its true counters.
#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    None,
    Down,
    Slow,
    Status(u16),
    Garbage,
}

pub struct StandIn {
    pub node: Value,
    pub port: u16,
    state: Arc<Mutex<State>>,
    server: Handle<SocketAddr>,
}

#[derive(Default)]
struct State {
    /// By uid.
    pods: BTreeMap<String, Probed>,
    tokens: BTreeSet<String>,
}

struct Probed {
    name: String,
    period: Duration,
    started: Instant,
    /// How many probes pass before all the rest fail.
    passes: u32,
}

impl Probed {
    fn probes(&self) -> u32 {
        self.started.elapsed().div_duration_f64(self.period) as u32 + 1
    }
}

impl StandIn {
    pub const THRESHOLD: u32 = 3;

    pub fn start(api: &Api, name: &str, authority: &Authority, fault: Fault) -> Self {
        rlimit::increase_nofile_limit(u64::MAX).unwrap();
        let (state, server) = (Arc::<Mutex<State>>::default(), Handle::new());
        let shared = Arc::clone(&state);
        let answer = async move |headers: HeaderMap| {
            let token = headers["authorization"].to_str().unwrap().strip_prefix("Bearer ").unwrap();
            shared.lock().unwrap().tokens.insert(token.to_owned());
            let text = shared.lock().unwrap().to_text();
            match fault {
                Fault::Status(code) => return (StatusCode::from_u16(code).unwrap(), text),
                Fault::Garbage => {
                    return (StatusCode::OK, text.replace("successful\"}", "successful"));
                }
                Fault::Slow => tokio::time::sleep(Duration::from_secs(20)).await,
                Fault::None | Fault::Down => {}
            }
            (StatusCode::OK, text)
        };
        let port = super::free_port();
        if fault != Fault::Down {
            let listener = TcpListener::bind(("127.0.0.1", port)).unwrap();
            listener.set_nonblocking(true).unwrap();
            let identity = authority.issue(&["127.0.0.1"], "system:nodes");
            let tls = RustlsConfig::from_pem(identity.certificate.into(), identity.key.into());
            let (routes, server) =
                (Router::new().route("/metrics/probes", get(answer)), server.clone());
            RUNTIME.spawn(async move {
                let listening = axum_server::from_tcp_rustls(listener, tls.await.unwrap()).unwrap();
                listening.handle(server).serve(routes.into_make_service()).await
            });
        }
        let node = api.create(
            &json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "status": {
                "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
                "daemonEndpoints": {"kubeletEndpoint": {"Port": port}},
                "conditions": [{"type": "Ready", "status": "True"}],
            }}),
        );
        Self { node, port, state, server }
    }

    /// Creates `pod` on this Node as a running, held Pod of ReplicaSet `owner`, and probes it.
    pub fn run(&self, api: &Api, pod: &Value, owner: &str, period: u64) -> Value {
        let probe = json!({"tcpSocket": {"port": 80}, "periodSeconds": period, "failureThreshold": Self::THRESHOLD});
        let name = &pod["spec"]["containers"][0]["name"];
        let mut pod = merged(
            pod.clone(),
            &json!({
                "metadata": {
                    "labels": {"podwright.io/liveness": "held"},
                    "annotations": {"apps.kruise.io/container-probe-context": json!([{"name": name, "livenessProbe": probe}]).to_string()},
                    "ownerReferences": [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": owner, "uid": owner, "controller": true}],
                },
                "spec": {"nodeName": self.node["metadata"]["name"]},
            }),
        );
        pod["spec"]["containers"][0]["livenessProbe"] =
            merged(probe, &json!({"failureThreshold": 1000}));
        let pod = api.create(&pod);
        api.patch_status(&pod, json!({
            "phase": "Running", "conditions": [{"type": "Ready", "status": "True"}],
            "containerStatuses": [{"name": name, "state": {"running": {}}, "ready": true, "restartCount": 0, "image": "", "imageID": ""}],
        }));
        // A kubelet's probes are spread over their period.
        let period = Duration::from_secs(period);
        let started = Instant::now() - period.mul_f64(fastrand::f64());
        let probed =
            Probed { name: name.as_str().unwrap().to_owned(), period, started, passes: u32::MAX };
        self.state.lock().unwrap().pods.insert(uid(&pod).to_owned(), probed);
        pod
    }

    /// Fails each later probe of `pod`. Gives the time at which a kubelet would restart it.
    pub fn fail(&self, pod: &Value) -> Instant {
        let mut state = self.state.lock().unwrap();
        let probed = state.pods.get_mut(uid(pod)).unwrap();
        probed.passes = probed.probes();
        probed.started + probed.period * (probed.passes + Self::THRESHOLD - 1)
    }

    /// The bearer tokens that it has been shown.
    pub fn tokens(&self) -> BTreeSet<String> {
        self.state.lock().unwrap().tokens.clone()
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.server.shutdown();
    }
}

impl State {
    /// As a kubelet writes it for Pods with both probes, histograms included.
    fn to_text(&self) -> String {
        let (mut durations, mut totals) = (String::new(), String::new());
        for (uid, probed) in &self.pods {
            let labels = format!(
                r#"container="{}",namespace="shop",pod="web-7d9f8b6c5-x2x9k""#,
                probed.name
            );
            let (all, passed) = (probed.probes(), probed.probes().min(probed.passes));
            for kind in ["Liveness", "Readiness"] {
                let series = format!(r#"{labels},probe_type="{kind}""#);
                for limit in "0.005 0.01 0.025 0.05 0.1 0.25 0.5 1 2.5 5 10 +Inf".split(' ') {
                    writeln!(
                        durations,
                        r#"prober_probe_duration_seconds_bucket{{{series},le="{limit}"}} {passed}"#
                    )
                    .unwrap();
                }
                for part in ["sum", "count"] {
                    writeln!(
                        durations,
                        "prober_probe_duration_seconds_{part}{{{series}}} {passed}"
                    )
                    .unwrap();
                }
                for (result, count) in [("failed", all - passed), ("successful", passed)]
                    .into_iter()
                    .filter(|it| it.1 > 0)
                {
                    writeln!(totals, r#"prober_probe_total{{{labels},pod_uid="{uid}",probe_type="{kind}",result="{result}"}} {count}"#).unwrap();
                }
            }
        }
        durations + &totals + "process_start_time_seconds 1.79e+09\n"
    }
}

fn uid(pod: &Value) -> &str {
    pod["metadata"]["uid"].as_str().unwrap()
}
