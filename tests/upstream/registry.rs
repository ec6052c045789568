//! Kubewarden's own programs load what `make push` pushed.

use std::{fs, process::Command};

use podwright_tests::{
    COMBINED, evaluate, modules,
    plane::{PolicyServer, Registry, Served},
    pods, stdout,
};
use pretty_assertions::assert_eq;
use serde_json::json;

pub fn pushed_modules_load_by_digest() {
    let registry = Registry::start("127.0.0.1");
    let digests = registry.push()["digests"].take();
    let reference = |module: &str| {
        format!("{}/{module}@{}", registry.name(), digests[module].as_str().unwrap())
    };
    let login = format!("--docker-config-json-path={}", registry.file("").display());
    let sources = json!({"insecure_sources": [registry.address]}).to_string();
    fs::write(registry.file("sources.yml"), &sources).unwrap();
    let settings = |module| match module {
        COMBINED => json!({"livenessBackup": {}}),
        "proxy-pod" => json!({"finalizers": []}),
        _ => json!({}),
    };
    let url = |module| format!("registry://{}", reference(module));
    let policy = |module| {
        podwright_tests::merged(
            Served::policy(module, settings(module)),
            &json!({"spec": {"module": url(module)}}),
        )
    };
    let policies: Vec<_> = modules().map(policy).collect();
    let server = PolicyServer::start(
        &policies,
        None,
        &[("sources.yml", sources)],
        &["--sources-path=sources.yml", &login],
    );
    for module in modules() {
        // Requests that each module has an answer to without a cluster.
        let object = match module {
            "delegate-pod" | "namespace-priority" => pods::chaperon(&pods::sized(0, 1)),
            "persistent-pod-state" => {
                json!({"apiVersion": "apps.kruise.io/v1alpha1", "kind": "PersistentPodState"})
            }
            _ => pods::opted_in(pods::sized(0, 1)),
        };
        let request = pods::request(object);
        let expected = evaluate::natively(
            module,
            &request,
            &settings(module),
            &evaluate::usual_capabilities(),
        )
        .0;
        assert_eq!(
            server.validate(&ureq::agent(), module, &pods::review(&request).to_string()),
            expected
        );

        let mut kwctl = Command::new("kwctl");
        registry
            .logged_in(&mut kwctl)
            .current_dir(registry.file(""))
            .env("XDG_CACHE_HOME", registry.file(""))
            .env("KUBECONFIG", "/dev/null");
        kwctl.args([
            "run",
            "--sources-path=sources.yml",
            "--sigstore-trust-config=/dev/null",
            "--request-path=-",
            "--settings-json",
        ]);
        let printed =
            stdout(kwctl.arg(settings(module).to_string()).arg(url(module)), &request.to_string());
        assert_eq!(expected, serde_json::from_str(&printed).unwrap());
    }
}
