//! A small web server as a workload, and the ways in which it can break.

use std::{fs, process::Command};

use podwright_tests::{
    items, merged,
    plane::{Api, ContainerRuntime, Kubelet, Served, chart, eventually, guard},
    run,
};
use serde_json::{Value, json};

pub const THRESHOLD: u64 = 3;
pub const SERVE: &str = "httpd -f -p 8080 -h /www & exec sleep 1000000";

/// A cluster with the chart's policies in force.
pub fn cluster(hold_seconds: u64) -> (Served, Kubelet) {
    let kubelet = Kubelet::start();
    let settings = json!({"holdSeconds": hold_seconds, "sidecars": true});
    // Nothing could pull the image of the chart's own Pods, so they are left pending.
    let values = json!({"policies": {"livenessBackup": {"settings": settings}}, "controller": {"nodeSelector": {"nowhere": ""}}});
    (chart::install(&kubelet.plane, &values), kubelet)
}

/// A probe of the server. Its timeout is long enough for a busy machine.
pub fn probe(handler: Value, period: u64) -> Value {
    merged(
        handler,
        &json!({"periodSeconds": period, "timeoutSeconds": 2, "failureThreshold": THRESHOLD}),
    )
}

pub fn http() -> Value {
    json!({"httpGet": {"path": "/ok", "port": 8080}})
}

/// The server's container, with `changes` merged in.
pub fn server(changes: Value) -> Value {
    let mut container = json!({
        "name": "server", "image": ContainerRuntime::BUSYBOX, "command": ["sh", "-c", SERVE],
        "env": [{"name": "POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.uid"}}}],
        "volumeMounts": [{"name": "www", "mountPath": "/www"}],
        "livenessProbe": probe(http(), 1),
    });
    // A probe has one handler, so another replaces it whole.
    if changes.get("livenessProbe").is_some() {
        container["livenessProbe"].take();
    }
    merged(container, &changes)
}

/// A workload, alone in a namespace of its name.
pub struct App {
    api: Api,
    pub name: &'static str,
    replicas: usize,
}

impl App {
    pub fn of(api: &Api, name: &'static str, replicas: usize, container: Value) -> Self {
        Self::new(
            api,
            name,
            replicas,
            json!({"spec": {"template": {"spec": {"containers": [container]}}}}),
        )
    }

    /// A Deployment that opts in, with `changes` merged in.
    pub fn new(api: &Api, name: &'static str, replicas: usize, changes: Value) -> Self {
        let app = Self { api: api.clone(), name, replicas };
        fs::create_dir_all(format!("/run/www/{name}")).unwrap();
        app.set_outage(false);
        api.create_namespace(name, json!({}));
        let deployment = json!({
            "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"namespace": name, "name": name},
            "spec": {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": {
                "metadata": {"labels": {"app": name}, "annotations": {"apps.kruise.io/using-enhanced-liveness": "true"}},
                "spec": {
                    "terminationGracePeriodSeconds": 1, "automountServiceAccountToken": false,
                    "containers": [server(json!({}))],
                    "volumes": [{"name": "www", "hostPath": {"path": format!("/run/www/{name}")}}],
                },
            }},
        });
        api.create(&merged(deployment, &changes));
        app
    }

    /// Those that are not terminating.
    pub fn pods(&self) -> Vec<Value> {
        let mut pods = self.api.list(
            &json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": self.name}}),
        );
        pods.retain(|pod| pod["metadata"]["deletionTimestamp"].is_null());
        pods
    }

    /// Waits until every replica is Ready and has passed its liveness probe.
    pub fn when_up(&self) -> Vec<Value> {
        let is_up = |pod: &&Value| is_ready(pod) && self.probes(pod, "successful") > 0;
        eventually((self.name, self.replicas), || {
            (self.name, self.pods().iter().filter(is_up).count())
        });
        self.pods()
    }

    /// Those of `pods` that are still there, and have never restarted.
    pub fn untouched(&self, pods: &[Value]) -> Vec<String> {
        let is_untouched =
            |pod: &&Value| pods.iter().any(|it| uid(it) == uid(pod)) && restarts(pod) == 0;
        self.pods().iter().filter(is_untouched).map(uid).collect()
    }

    /// During an outage each replica answers its HTTP probe with 404, and no restart helps.
    pub fn set_outage(&self, is_on: bool) {
        let file = format!("/run/www/{}/ok", self.name);
        if is_on { fs::remove_file(file) } else { fs::write(file, "ok") }.unwrap();
    }

    /// The kubelet's count of this Pod's liveness probes with this result.
    pub fn probes(&self, pod: &Value, result: &str) -> u64 {
        let path = format!("/api/v1/nodes/{}/proxy/metrics/probes", Kubelet::NODE);
        let text = self.api.text("GET", &path, &Value::Null).unwrap_or_default();
        let labels =
            format!(r#"pod_uid="{}",probe_type="Liveness",result="{result}"}} "#, uid(pod));
        text.lines().find_map(|line| line.split_once(&labels)?.1.parse().ok()).unwrap_or(0)
    }

    /// The texts of the guard's Events with this reason.
    pub fn events(&self, reason: &str) -> Vec<String> {
        let events = guard::events(&self.api, self.name).into_iter();
        events.filter(|it| it[1] == reason).map(|[.., text]| text).collect()
    }
}

/// Sends `STOP` to hang a Pod's server, or `KILL` to close its port. The container runs on.
pub fn signal(pod: &Value, signal: &str) {
    let is_server = |id: &String| {
        let read = |file| fs::read_to_string(format!("/proc/{id}/{file}")).unwrap_or_default();
        read("cmdline").starts_with("httpd") && read("environ").contains(&uid(pod))
    };
    let ids =
        fs::read_dir("/proc").unwrap().filter_map(|it| it.ok()?.file_name().into_string().ok());
    let servers: Vec<_> = ids.filter(is_server).collect();
    assert!(!servers.is_empty(), "no server runs in {}", name(pod));
    // One that was only answering a request may have gone.
    run(Command::new("busybox").args(["kill", "-s", signal]).args(servers), b"");
}

pub fn uid(pod: &Value) -> String {
    pod["metadata"]["uid"].as_str().unwrap().to_owned()
}

pub fn name(pod: &Value) -> &str {
    pod["metadata"]["name"].as_str().unwrap()
}

pub fn is_ready(pod: &Value) -> bool {
    items(&pod["status"]["conditions"])
        .iter()
        .any(|it| it["type"] == "Ready" && it["status"] == "True")
}

pub fn restarts(pod: &Value) -> u64 {
    let lists =
        ["containerStatuses", "initContainerStatuses"].map(|list| items(&pod["status"][list]));
    lists.concat().iter().map(|it| it["restartCount"].as_u64().unwrap()).sum()
}
