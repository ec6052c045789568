//! Serves ClusterAdmissionPolicies: with `policy-server` if it is on PATH, else with our host.

use std::{
    collections::HashMap,
    fs,
    path::Path,
    process::Command,
    sync::{Arc, Once},
};

use axum::{Json, Router, extract, routing::post};
use axum_server::tls_rustls::RustlsConfig;
use base64::{Engine, prelude::BASE64_STANDARD};
use podwright_host::{AdmissionResponse, Capabilities, LiveCluster, LoadedModule};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Api, Process, api::RUNTIME, eventually, free_port};
use crate::{announce, evaluate, items, scenario::is_present, wasm};

/// The real policy-server.
pub struct PolicyServer {
    pub process: Process,
    pub port: u16,
    _folder: TempDir,
}

impl PolicyServer {
    /// Serves the spec of each policy at `/validate/<its name>`. `files` go into its folder.
    pub fn start(
        policies: &[Value],
        kubeconfig: Option<&Path>,
        files: &[(&str, String)],
        arguments: &[&str],
    ) -> Self {
        let entry = |policy: &Value| {
            let spec = &policy["spec"];
            let entry = json!({
                "module": spec["module"], "settings": spec["settings"], "allowedToMutate": spec["mutating"],
                "policyMode": spec["mode"].as_str().unwrap_or("protect"),
                "contextAwareResources": items(&spec["contextAwareResources"]), "hostCapabilities": ["kubernetes/*"],
            });
            (name(policy).to_owned(), entry)
        };
        let folder = tempfile::tempdir().unwrap();
        let entries = [("policies.yml", policies.iter().map(entry).collect::<Value>().to_string())];
        for (file, text) in entries.iter().chain(files) {
            fs::write(folder.path().join(file), text).unwrap();
        }
        let (port, readiness) = (free_port(), free_port());
        let mut command = Command::new("policy-server");
        command
            .current_dir(&folder)
            .env("KUBECONFIG", kubeconfig.unwrap_or("/dev/null".as_ref()))
            .env("RUST_BACKTRACE", "0");
        command.args([
            "--addr=127.0.0.1",
            "--sigstore-trust-config=/dev/null",
            "--ignore-kubernetes-connection-failure",
        ]);
        let process = Process::start(
            command
                .args([format!("--port={port}"), format!("--readiness-probe-port={readiness}")])
                .args(arguments),
        );
        eventually(true, || {
            ureq::get(format!("http://127.0.0.1:{readiness}/readiness")).call().is_ok()
        });
        Self { process, port, _folder: folder }
    }

    /// Posts a review, to a server that was started without TLS, and gives the body of the answer.
    pub fn post(&self, agent: &ureq::Agent, policy: &str, review: &str) -> Vec<u8> {
        let request = agent.post(format!("http://127.0.0.1:{}/validate/{policy}", self.port));
        request
            .content_type("application/json")
            .send(review)
            .unwrap()
            .body_mut()
            .read_to_vec()
            .unwrap()
    }

    pub fn validate(&self, agent: &ureq::Agent, policy: &str, review: &str) -> AdmissionResponse {
        let mut answer: Value = serde_json::from_slice(&self.post(agent, policy, review)).unwrap();
        serde_json::from_value(answer["response"].take()).unwrap()
    }
}

/// Policies that are registered as webhooks. Dropping this stops their server.
pub struct Served {
    pub real: Option<PolicyServer>,
    own: axum_server::Handle<std::net::SocketAddr>,
}

impl Drop for Served {
    fn drop(&mut self) {
        self.own.shutdown();
    }
}

impl Served {
    /// A policy for a built module, with the rules and reads of its metadata and no selector.
    pub fn policy(module: &str, settings: Value) -> Value {
        json!({"metadata": {"name": module}, "spec": {
            "module": format!("registry://registry.example/{module}:test"), "mutating": true, "settings": settings,
            "rules": evaluate::metadata(module)["rules"], "contextAwareResources": evaluate::grants(module),
        }})
    }

    /// Removes every webhook, as Kubewarden does at once when their policies are deleted.
    pub fn withdraw(self, api: &Api) {
        let all = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";
        api.send("DELETE", all, &Value::Null).unwrap();
        wait_for_webhooks(api);
    }

    /// The modules come from `dist/`, and read the cluster with `kubeconfig`.
    pub fn start(api: &Api, kubeconfig: &Path, policies: &[Value]) -> Self {
        static ONCE: Once = Once::new();
        let is_real = is_present("policy-server");
        ONCE.call_once(|| {
            announce(if is_real {
                "policy-server serves the modules"
            } else {
                "policy-server is not on PATH: podwright's own host serves the modules"
            })
        });

        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let (certificate, key) = (identity.cert.pem(), identity.signing_key.serialize_pem());
        let mut served = Self { real: None, own: axum_server::Handle::new() };
        let port = if is_real {
            let local = |policy: &Value| {
                crate::merged(
                    policy.clone(),
                    &json!({"spec": {"module": format!("file://{}", wasm(module(policy)).display())}}),
                )
            };
            let files = [("tls.crt", certificate.clone()), ("tls.key", key)];
            let policies: Vec<_> = policies.iter().map(local).collect();
            served
                .real
                .insert(PolicyServer::start(
                    &policies,
                    Some(kubeconfig),
                    &files,
                    &["--cert-file=tls.crt", "--key-file=tls.key"],
                ))
                .port
        } else {
            let tls = RUNTIME
                .block_on(RustlsConfig::from_pem(certificate.clone().into(), key.into()))
                .unwrap();
            served.serve_with_own_host(kubeconfig, policies, tls)
        };
        for policy in policies {
            api.create(&webhook(policy, port, &certificate));
        }
        wait_for_webhooks(api);
        served
    }

    fn serve_with_own_host(&self, kubeconfig: &Path, policies: &[Value], tls: RustlsConfig) -> u16 {
        let cluster = Arc::new(LiveCluster {
            client: Api::connect(kubeconfig).0,
            runtime: RUNTIME.handle().clone(),
        });
        let (mut routes, mut modules) = (Router::new(), HashMap::<_, Arc<LoadedModule>>::new());
        for policy in policies {
            let module = modules
                .entry(module(policy))
                .or_insert_with_key(|name| evaluate::load(name).into())
                .clone();
            let grants =
                serde_json::from_value(items(&policy["spec"]["contextAwareResources"]).into())
                    .unwrap();
            let (host, settings) = (
                Arc::new(Capabilities { grants, cluster: cluster.clone() }),
                policy["spec"]["settings"].clone(),
            );
            module.validate_settings(&settings, &host).unwrap();
            let only_monitors = policy["spec"]["mode"] == "monitor";
            let handler = async move |extract::Json(review): extract::Json<Value>| {
                let response = tokio::task::spawn_blocking(move || {
                    let response = module.validate(&review["request"], &settings, &host);
                    if only_monitors {
                        let verdict = json!({"allowed": true, "status": null, "patch": null, "patchType": null});
                        crate::merged(json!(response), &verdict)
                    } else {
                        json!(response)
                    }
                });
                Json(
                    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response.await.unwrap()}),
                )
            };
            routes = routes.route(&format!("/validate/{}", name(policy)), post(handler));
        }
        let (port, handle) = (free_port(), self.own.clone());
        RUNTIME.spawn(
            axum_server::bind_rustls(([127, 0, 0, 1], port).into(), tls)
                .handle(handle)
                .serve(routes.into_make_service()),
        );
        RUNTIME.block_on(self.own.listening()).unwrap();
        port
    }
}

fn name(policy: &Value) -> &str {
    policy["metadata"]["name"].as_str().unwrap()
}

/// The module's path in `dist/`: what follows the registry in its reference, without the tag.
fn module(policy: &Value) -> &str {
    let reference = policy["spec"]["module"].as_str().unwrap();
    let tagged = reference.find("yardsticks/").or(reference.rfind('/').map(|slash| slash + 1));
    reference[tagged.unwrap()..].split(':').next().unwrap()
}

/// What Kubewarden's controller registers for a ClusterAdmissionPolicy. It too drops `matchLabels`.
fn webhook(policy: &Value, port: u16, certificate: &str) -> Value {
    let (name, spec) = (name(policy), &policy["spec"]);
    json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration",
        "metadata": {"name": format!("clusterwide-{name}")},
        "webhooks": [{
            "name": format!("clusterwide-{name}.kubewarden.admission"),
            "clientConfig": {"url": format!("https://127.0.0.1:{port}/validate/{name}"), "caBundle": BASE64_STANDARD.encode(certificate)},
            "rules": spec["rules"], "failurePolicy": spec["failurePolicy"], "matchConditions": spec["matchConditions"],
            "namespaceSelector": {"matchExpressions": spec["namespaceSelector"]["matchExpressions"]},
            "sideEffects": "None", "admissionReviewVersions": ["v1"],
        }],
    })
}

/// The API server takes up configurations in order, so once a later one that cannot be reached
/// blocks a request, the earlier ones are in force too.
fn wait_for_webhooks(api: &Api) {
    let rules = json!([{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["podtemplates"], "operations": ["CREATE"]}]);
    let probe = json!({"apiVersion": "v1", "kind": "PodTemplate", "metadata": {"name": "probe", "namespace": "default"},
        "template": {"spec": {"containers": [{"name": "probe", "image": "probe"}]}}});
    eventually(true, || api.dry_run(&probe).is_ok());
    let marker = api.create(&webhook(
        &json!({"metadata": {"name": "marker"}, "spec": {"rules": rules}}),
        free_port(),
        "",
    ));
    eventually(true, || api.dry_run(&probe).is_err());
    api.delete(&marker, "Background");
}
