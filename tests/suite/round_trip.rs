//! Pod, proxy, delegate: the delegate's spec differs from the Pod's only where it must.

use podwright::{document::Json, policies::DelegatePod};
use podwright_tests::{corpus, evaluate, items, merged, pods};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

const TOKEN_PATH: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

fn admit(module: &str, object: &Value) -> Value {
    let (response, _) = evaluate::natively(
        module,
        &pods::request(object.clone()),
        &json!({}),
        &evaluate::usual_capabilities(),
    );
    assert!(response.allowed, "{response:?}");
    response.patched(object).unwrap()
}

fn converted(spec: &Value) -> Value {
    let mut spec = merged(
        spec.clone(),
        &json!({"priority": null, "schedulingGates": null, "schedulerName": "admiralty-candidate"}),
    );
    let mut tokens = Vec::new();
    for list in ["containers", "initContainers", "ephemeralContainers"] {
        for container in spec.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
            if let Some(Value::Array(mounts)) = container.get_mut("volumeMounts") {
                tokens.extend(
                    mounts
                        .extract_if(.., |it| it["mountPath"] == TOKEN_PATH)
                        .map(|it| it["name"].clone()),
                );
            }
        }
    }
    if let Some(Value::Array(volumes)) = spec.get_mut("volumes") {
        volumes.retain(|volume| !tokens.contains(&volume["name"]));
    }
    spec
}

#[test]
fn the_delegate_has_the_pods_spec() {
    for pod in corpus::pods() {
        let name = "n".repeat(100);
        let pod = merged(
            pod,
            &json!({"metadata": {"name": name, "namespace": "shop", "uid": "1", "annotations": {pods::ELECT: ""}}}),
        );
        let proxy = admit("proxy-pod", &pod);
        let chaperon = DelegatePod::default()
            .chaperon_for(Json::from_typed(&proxy).unwrap(), "source")
            .unwrap();
        let chaperon = json!(chaperon.object);
        assert_eq!(chaperon["spec"], converted(&pod["spec"]));
        assert_eq!(chaperon["metadata"]["generateName"], format!("{name}-"));
        let parent = json!({pods::ELECT: null, "multicluster.admiralty.io/parent-name": name, "multicluster.admiralty.io/parent-namespace": "shop"});
        assert_eq!(
            chaperon["metadata"]["annotations"],
            merged(pod["metadata"]["annotations"].clone(), &parent)
        );

        // Repair removes the preemption policy, and otherwise only renames labels.
        let repaired = admit("delegate-pod", &chaperon);
        let expected = merged(chaperon["spec"].clone(), &json!({"preemptionPolicy": null}));
        for change in items(&json!(json_patch::diff(&expected, &repaired["spec"]))) {
            let path = change["path"].as_str().unwrap();
            assert!(
                path.ends_with("/fieldRef/fieldPath") || path.contains("/labelSelector/"),
                "{change}"
            );
        }

        // The policy's conversion is the library's.
        let manifest = &proxy["metadata"]["annotations"][pods::MANIFEST];
        let posted = merged(
            chaperon,
            &json!({"spec": null, "metadata": {"annotations": {pods::MANIFEST: manifest}}}),
        );
        assert_eq!(admit("delegate-pod", &posted), repaired);
    }
}
