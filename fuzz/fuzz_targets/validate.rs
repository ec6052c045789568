#![no_main]

use podwright::{
    document::{Json, Plan},
    policies::Combined,
};
use podwright_fuzz::{admit, invariants::untouched_by, reply_to};
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|request: &[u8]| {
    let settings = json!(Combined::all());
    let reply = reply_to(
        &[br#"{"request":"#, request, format!(r#","settings":{settings}}}"#).as_bytes()].concat(),
    );
    assert!(Json::parse(str::from_utf8(&reply).unwrap(), Plan::Closed).unwrap().is_object());

    // The host sends only what it could parse inside a review.
    let Ok([request]) = serde_json::from_slice::<[Value; 1]>(&[b"[", request, b"]"].concat())
    else {
        return;
    };
    admit(&request, &settings);
    // Otherwise proxy-pod leaves unknown fields only in the manifest.
    let mut settings = settings;
    settings["proxyPod"]["keepNewerFields"] = true.into();
    let Some(after) = admit(&request, &settings) else { return };
    let before = &request["object"];
    if request["kind"]["kind"] == "Pod" {
        let policies =
            ["namespace-priority", "liveness-backup", "proxy-pod", "persistent-pod-state"];
        let rest = |pod: &Value| {
            policies.iter().fold(pod.clone(), |pod, policy| untouched_by(policy, &pod))
        };
        assert_eq!(rest(&after), rest(before));
    } else if before["metadata"]["annotations"]["multicluster.admiralty.io/sourcepod-manifest"]
        .is_null()
    {
        assert_eq!(after["metadata"], before["metadata"]);
    }
});
