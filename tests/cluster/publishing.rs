//! Pushes to a real registry on loopback, and takes the modules back from it.

use std::{fs, process::Command};

use podwright_tests::{
    COMBINED, announce, evaluate, modules, on_path, path,
    plane::{PolicyServer, Process, Served, eventually, free_port},
    pods, stdout, wasm,
};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

fn fetch(url: String) -> Vec<u8> {
    let request = ureq::get(url).header("accept", "application/vnd.oci.image.manifest.v1+json");
    request.call().unwrap().body_mut().read_to_vec().unwrap()
}

fn digest(bytes: &[u8]) -> String {
    format!("sha256:{:x}", Sha256::digest(bytes))
}

#[test]
fn pushed_modules_come_back_the_same_and_load() {
    let (folder, address) = (tempfile::tempdir().unwrap(), format!("127.0.0.1:{}", free_port()));
    let config = json!({"version": "0.1", "storage": {"filesystem": {"rootdirectory": folder.path().join("blobs")}}, "http": {"addr": address}});
    fs::write(folder.path().join("config.yml"), config.to_string()).unwrap();
    let _registry = Process::start(
        Command::new("docker-registry").current_dir(&folder).args(["serve", "config.yml"]),
    );
    eventually(true, || ureq::get(format!("http://{address}/v2/")).call().is_ok());

    let mut push = Command::new(path("scripts/push.sh"));
    push.current_dir(path(""))
        .env("ORAS_FLAGS", "--plain-http")
        .arg(format!("{address}/team"))
        .arg("v1")
        .args(modules());
    let pushed = stdout(&mut push, "");
    let mut references = String::new();
    for module in modules() {
        let text = fetch(format!("http://{address}/v2/team/{module}/manifests/v1"));
        references += &format!("{address}/team/{module}@{}\n", digest(&text));
        let (manifest, built) =
            (serde_json::from_slice::<Value>(&text).unwrap(), fs::read(wasm(module)).unwrap());
        let layer = json!({
            "mediaType": "application/vnd.wasm.content.layer.v1+wasm", "digest": digest(&built), "size": built.len(),
            "annotations": {"org.opencontainers.image.title": format!("{module}.wasm")},
        });
        assert_eq!(manifest["layers"], json!([layer]));
        assert_eq!(
            manifest["config"],
            json!({"mediaType": "application/vnd.wasm.config.v1+json", "digest": digest(b"{}"), "size": 2})
        );
        assert!(
            fetch(format!("http://{address}/v2/team/{module}/blobs/{}", digest(&built))) == built
        );
    }
    assert_eq!(pushed, references);

    if !on_path("kwctl") || !on_path("policy-server") {
        return announce(
            "kwctl or policy-server is not on PATH: the modules were compared by digest, but not loaded from registry://",
        );
    }
    let sources = json!({"insecure_sources": [address]}).to_string();
    fs::write(folder.path().join("sources.yml"), &sources).unwrap();
    let settings = |module| match module {
        COMBINED => json!({"livenessBackup": {}}),
        "proxy-pod" => json!({"finalizers": []}),
        _ => json!({}),
    };
    let url = |module| format!("registry://{address}/team/{module}:v1");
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
        &["--sources-path=sources.yml"],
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
        kwctl
            .current_dir(&folder)
            .env("XDG_CACHE_HOME", folder.path())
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
