//! The two backup annotations, as the first release wrote them.

use podwright::{document::Json, policies::DelegatePod, probe_backup::Backup};
use podwright_tests::{COMBINED, evaluate, merged, pods, read};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

/// The Pod as it was written, and as that release stored it.
fn released() -> (Value, Value) {
    let mut file: Value = serde_json::from_str(&read("tests/released/proxy.json")).unwrap();
    let (mut proxy, patch) = (file["before"].clone(), file["patch"].take());
    json_patch::patch(&mut proxy, &serde_json::from_value::<json_patch::Patch>(patch).unwrap())
        .unwrap();
    (file["before"].take(), proxy)
}

#[test]
fn its_proxy_passes_unchanged_with_or_without_hold() {
    let (request, host) = (pods::request(released().1), evaluate::usual_capabilities());
    for probes in ["Remove", "Hold"] {
        let settings =
            json!({"livenessBackup": {"probes": probes}, "proxyPod": {"finalizers": []}});
        let (response, _) = evaluate::natively(COMBINED, &request, &settings, &host);
        assert_eq!((response.allowed, response.patch), (true, None));
    }
}

#[test]
fn its_manifest_and_its_probe_backup_open_whole() {
    let (mut pod, proxy) = released();
    let proxy = Json::from_typed(&merged(proxy, &json!({"metadata": {"uid": "1"}}))).unwrap();
    let chaperon = json!(DelegatePod::default().chaperon_for(proxy, "source").unwrap().object);
    let probe = pod["spec"]["containers"][0].as_object_mut().unwrap().remove("livenessProbe");
    assert_eq!(
        chaperon["spec"],
        merged(pod["spec"].take(), &json!({"schedulerName": "admiralty-candidate"}))
    );

    let annotations = &chaperon["metadata"]["annotations"];
    assert_eq!(annotations["note"], pod["metadata"]["annotations"]["note"]);
    let backup = annotations[pods::BACKUP].as_str().unwrap();
    assert_eq!(backup.parse::<Value>().unwrap(), json!([{"name": "db", "livenessProbe": probe}]));
    assert_eq!(Backup::read(backup).unwrap().threshold("db"), Some(3));
}
