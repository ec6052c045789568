//! What holds for every policy, on recorded Pods and on roughened ones.

use std::collections::BTreeMap;

use fastrand::Rng;
use podwright_host::{AdmissionResponse, Capabilities};
use podwright_tests::{COMBINED, corpus, evaluate, items, merged, pods, policies};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::{invariants::untouched_by, random};

/// Each Pod as it is, and then again with unknown fields and nulls: five times each of the 31
/// sets of policies.
fn samples() -> impl Iterator<Item = (Rng, Value)> {
    let pods = corpus::pods();
    (0..pods.len().max(31) * 5).map(move |seed| {
        let (mut rng, mut pod) = (Rng::with_seed(seed as u64), pods[seed % pods.len()].clone());
        if seed >= pods.len() {
            random::roughen(&mut rng, &mut pod);
        }
        (rng, pod)
    })
}

/// The response to `object`, spelled in any way, and the object that results.
fn admit(
    rng: &mut Rng,
    module: &str,
    settings: &Value,
    object: &Value,
    host: &Capabilities,
) -> (AdmissionResponse, Value) {
    let request = pods::request(object.clone());
    let payload = random::spell(rng, &json!({"request": request, "settings": settings}));
    let reply = (evaluate::operations(module).validate)(
        payload.as_bytes(),
        &|namespace, operation, payload| host.call(namespace, operation, payload),
    );
    let response = AdmissionResponse::from_reply(&request, Ok(reply));
    assert!(response.allowed, "{module}: {response:?}");
    assert!(response.warnings.iter().flatten().all(|warning| warning.len() < 120));
    assert_eq!(response.patch.is_some(), response.audit_annotations.is_some(), "{module}");
    let result = response.patched(object).unwrap();
    (response, result)
}

/// Opens the two backup annotations, whose key order is the payload's.
fn decoded(mut pod: Value) -> Value {
    for key in [pods::MANIFEST, pods::BACKUP] {
        if let Some(text) = pod["metadata"]["annotations"][key].as_str() {
            pod["metadata"]["annotations"][key] = decoded(serde_json::from_str(text).unwrap());
        }
    }
    pod
}

#[test]
fn every_pod_policy_is_lossless_and_idempotent() {
    let host = evaluate::usual_capabilities();
    for (mut rng, pod) in samples() {
        let pod = pods::opted_in(pod);
        for (module, _) in policies().take(4) {
            // Without this setting, proxy-pod leaves unknown fields only in the manifest.
            let keep = (module == "proxy-pod").then_some(true);
            let settings = merged(json!({}), &json!({"keepNewerFields": keep}));
            let (_, result) = admit(&mut rng, module, &settings, &pod, &host);
            assert_eq!(untouched_by(module, &result), untouched_by(module, &pod), "{module}");
            assert_eq!(
                admit(&mut rng, module, &settings, &result, &host).0.patch,
                None,
                "{module}"
            );
            let has_probe = |container: &Value| container.get("livenessProbe").is_some();
            let has_work = module != "liveness-backup"
                || items(&pod["spec"]["containers"]).iter().any(has_probe);
            assert_eq!(result != pod, has_work, "{module}");
        }
    }
}

#[test]
fn the_backups_hold_all_that_was_taken_away() {
    let host = evaluate::usual_capabilities();
    for (mut rng, pod) in samples() {
        let pod = pods::opted_in(pod);
        let mut saved = |module, key: &str| {
            decoded(admit(&mut rng, module, &json!({}), &pod, &host).1)["metadata"]["annotations"]
                [key]
                .take()
        };
        let probes = items(&pod["spec"]["containers"]).iter();
        let probes: Vec<_> = probes
            .filter_map(|it| {
                Some(json!({"name": it["name"], "livenessProbe": it.get("livenessProbe")?}))
            })
            .collect();
        assert_eq!(items(&saved("liveness-backup", pods::BACKUP)), probes);
        let source = merged(
            pod.clone(),
            &json!({"metadata": {"namespace": pods::NAMESPACE, "managedFields": null}, "spec": {"schedulingGates": null}, "status": null}),
        );
        assert_eq!(saved("proxy-pod", pods::MANIFEST), source);
    }
}

#[test]
fn a_pod_that_did_not_opt_in_passes_though_no_read_works() {
    let host = Capabilities {
        grants: Vec::new(),
        cluster: evaluate::usual_capabilities().cluster.clone(),
    };
    let settings =
        json!({"livenessBackup": {}, "proxyPod": {}, "persistentPodState": {}, "delegatePod": {}});
    for (mut rng, mut pod) in samples() {
        pod["metadata"]["ownerReferences"] = random::value(&mut rng, 3);
        let (response, _) = admit(&mut rng, COMBINED, &settings, &pod, &host);
        assert_eq!((response.patch, response.warnings), (None, None));
    }
}

#[test]
fn the_combined_module_equals_the_single_ones_in_turn() {
    let host = evaluate::usual_capabilities();
    for (index, (mut rng, pod)) in samples().enumerate() {
        let subset = index % 31 + 1;
        let enabled: Vec<_> = policies()
            .enumerate()
            .filter(|(bit, _)| subset >> bit & 1 == 1)
            .map(|(_, it)| it)
            .collect();
        let settings: Value = enabled.iter().map(|(_, key)| (*key, json!({}))).collect();
        for object in [pods::chaperon(&pod), pods::opted_in(pod.clone()), pod] {
            let (mut expected, mut audit, mut warnings) =
                (object.clone(), BTreeMap::new(), Vec::new());
            for (module, _) in &enabled {
                let (response, result) = admit(&mut rng, module, &json!({}), &expected, &host);
                audit.extend(response.audit_annotations.unwrap_or_default());
                warnings.extend(response.warnings.unwrap_or_default());
                expected = result;
            }
            let (response, result) = admit(&mut rng, COMBINED, &settings, &object, &host);
            assert_eq!(decoded(result.clone()), decoded(expected), "{settings}");
            assert_eq!(
                (
                    response.audit_annotations.unwrap_or_default(),
                    response.warnings.unwrap_or_default()
                ),
                (audit, warnings)
            );
            assert_eq!(
                admit(&mut rng, COMBINED, &settings, &result, &host).0.patch,
                None,
                "{settings}"
            );
        }
    }
}
