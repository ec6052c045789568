//! Seeded generators of JSON values, and of the many ways to spell one.

use fastrand::Rng;
use serde_json::{Value, json};

pub const KEYS: [&str; 8] = ["a", "b", "", "spec", "a/b~c", "q\"\\", "é\u{2028}", "😀\n"];

pub fn value(rng: &mut Rng, depth: usize) -> Value {
    match rng.u8(..if depth == 0 { 5 } else { 9 }) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 => [json!(0), json!(-1), json!(u64::MAX), json!(i64::MIN), json!(1.5), json!(1e100)]
            [rng.usize(..6)]
        .clone(),
        3 => key(rng).into(),
        4 => json!({}),
        5 => (0..rng.usize(..4)).map(|_| value(rng, depth - 1)).collect(),
        _ => Value::Object(
            (0..rng.usize(..5)).map(|_| (key(rng).to_owned(), value(rng, depth - 1))).collect(),
        ),
    }
}

pub fn key(rng: &mut Rng) -> &'static str {
    KEYS[rng.usize(..KEYS.len())]
}

/// `value` with its keys in any order, and any whitespace and escapes.
pub fn spell(rng: &mut Rng, value: &Value) -> String {
    let text = match value {
        Value::String(text) => quote(rng, text),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(|it| spell(rng, it)).collect::<Vec<_>>().join(","))
        }
        Value::Object(members) => {
            let mut members: Vec<_> = members
                .iter()
                .map(|(k, v)| format!("{}:{}", spell(rng, &json!(k)), spell(rng, v)))
                .collect();
            rng.shuffle(&mut members);
            format!("{{{}}}", members.join(","))
        }
        other => other.to_string(),
    };
    let mut space = || ["", "", " ", "\n\t", "\r\n"][rng.usize(..5)];
    format!("{}{text}{}", space(), space())
}

fn quote(rng: &mut Rng, text: &str) -> String {
    let spell = |c: char| match c {
        _ if c < ' ' || rng.u8(..10) == 0 => {
            c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04X}")).collect()
        }
        '"' | '\\' => format!("\\{c}"),
        '/' if rng.bool() => r"\/".to_owned(),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(spell).collect::<String>())
}

/// Adds unknown fields all over `pod`, and makes some of its optional maps null or empty.
pub fn roughen(rng: &mut Rng, pod: &mut Value) {
    for path in ["/metadata/labels", "/spec/nodeSelector", "/spec/affinity"] {
        let (parent, key) = path.rsplit_once('/').unwrap();
        match rng.u8(..6) {
            0 => pod.pointer_mut(parent).unwrap()[key] = Value::Null,
            1 => pod.pointer_mut(parent).unwrap()[key] = json!({}),
            _ => {}
        }
    }
    for path in [
        "",
        "/metadata",
        "/spec",
        "/spec/affinity",
        "/spec/containers/0",
        "/spec/containers/0/livenessProbe",
        "/spec/tolerations/0",
    ] {
        if let Some(Value::Object(members)) = pod.pointer_mut(path) {
            members.insert(format!("future{}", key(rng)), value(rng, 3));
        }
    }
}
