//! `questions-ui.yml`: the settings as a form for Rancher's Kubewarden UI.

use serde_json::{Value, json};

use crate::modules::Published;

pub fn for_module(module: &Published) -> Value {
    json!({"questions": questions(&module.settings, "")})
}

/// `parent` is the key of a policy inside the combined module's settings, or empty.
fn questions(schema: &Value, parent: &str) -> Vec<Value> {
    let mut all = Vec::new();
    for (key, setting) in schema["properties"].as_object().into_iter().flatten() {
        if setting["properties"].is_object() {
            all.extend(questions(setting, key));
        } else {
            all.push(question(key, setting, parent));
        }
    }
    all
}

fn question(key: &str, setting: &Value, parent: &str) -> Value {
    let mut question = json!({
        "label": key,
        "variable": if parent.is_empty() { key.to_owned() } else { format!("{parent}.{key}") },
        "group": if parent.is_empty() { "Settings" } else { parent },
        "tooltip": setting["description"],
        "required": false,
    });
    // A default would be written into the settings, and turn that policy on.
    if let Some(default) = setting.get("default").filter(|_| parent.is_empty()) {
        question["default"] = default.clone();
    }
    let json_type = setting["type"].as_str().or(setting["type"][0].as_str());
    question["type"] = match json_type {
        _ if setting["enum"].is_array() => {
            question["options"] = setting["enum"].clone();
            "enum"
        }
        Some("array") if setting["items"]["properties"].is_object() => {
            question["sequence_questions"] = questions(&setting["items"], "").into();
            "sequence["
        }
        Some("array") => "array[",
        Some("object") => "map[",
        Some("boolean") => "boolean",
        Some("integer") => "int",
        _ => "string",
    }
    .into();
    question
}
