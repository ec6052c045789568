//! The PersistentPodState CRD, generated from the library's types.

use podwright::kruise::{GROUP, KIND, PLURAL, Spec, Status};
use schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde_json::{Value, json};

pub fn definition() -> Value {
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{PLURAL}.{GROUP}")},
        "spec": {
            "group": GROUP,
            "scope": "Namespaced",
            "names": {
                "kind": KIND,
                "listKind": format!("{KIND}List"),
                "plural": PLURAL,
                "singular": "persistentpodstate",
            },
            "versions": [{
                "name": "v1alpha1",
                "served": true,
                "storage": true,
                "subresources": {"status": {}},
                "additionalPrinterColumns": [
                    column("Kind", "string", ".spec.targetRef.kind"),
                    column("Workload", "string", ".spec.targetRef.name"),
                    column("Required", "string", ".spec.requiredPersistentTopology.nodeTopologyKeys"),
                    column("Preferred", "string", ".spec.preferredPersistentTopology[0].preference.nodeTopologyKeys"),
                    column("Age", "date", ".metadata.creationTimestamp"),
                ],
                "schema": {"openAPIV3Schema": {
                    "description": "Sends a workload's recreated Pods back to where they last ran.",
                    "type": "object",
                    "properties": {
                        "apiVersion": {"type": "string"},
                        "kind": {"type": "string"},
                        "metadata": {"type": "object"},
                        "spec": schema::<Spec>(),
                        "status": schema::<Status>(),
                    },
                }},
            }],
        },
    })
}

fn column(name: &str, kind: &str, path: &str) -> Value {
    json!({"name": name, "type": kind, "jsonPath": path})
}

/// What is always written is required. OpenKruise's schema has no defaults and no nulls.
fn schema<T: JsonSchema>() -> Schema {
    let as_upstream = |schema: &mut Schema| {
        for keyword in ["default", "nullable", "title"] {
            schema.remove(keyword);
        }
    };
    let mut settings =
        SchemaSettings::openapi3().for_serialize().with_transform(RecursiveTransform(as_upstream));
    (settings.inline_subschemas, settings.meta_schema) = (true, None);
    settings.into_generator().into_root_schema_for::<T>()
}
