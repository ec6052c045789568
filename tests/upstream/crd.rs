//! Our PersistentPodState CRD against OpenKruise's.

use podwright_tests::{
    corpus,
    plane::{ControlPlane, Controller},
};
use pretty_assertions::assert_eq;
use serde_json::Value;

pub fn ours_has_the_schema_of_openkruises() {
    fn without_descriptions(value: &mut Value) {
        if let Value::Object(members) = value {
            members.remove("description");
            members.values_mut().for_each(without_descriptions);
            members
                .get_mut("required")
                .and_then(Value::as_array_mut)
                .into_iter()
                .for_each(|it| it.sort_by_key(ToString::to_string));
        }
    }
    let plane = ControlPlane::start();
    // As stored, so that defaults count on both sides.
    let stored = |crd: &Value| {
        let mut spec = plane.api.dry_run(crd).unwrap()["spec"].take();
        without_descriptions(&mut spec["versions"][0]);
        spec["versions"][0]["additionalPrinterColumns"].take();
        spec
    };
    assert_eq!(
        stored(&Controller::crd()),
        stored(&corpus::crd("kruise-persistentpodstate").unwrap())
    );
}
