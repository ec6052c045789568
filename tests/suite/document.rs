//! The document agrees with the same edits on `serde_json::Value`, for any JSON.

use fastrand::Rng;
use podwright::document::{Document, Json, Plan};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::random;

const PLANS: [Plan; 4] = [
    Plan::Closed,
    Plan::Open(&[]),
    Plan::Open(&[("a", Plan::Open(&[("b", Plan::Open(&[]))]))]),
    Plan::Whole,
];

/// `Err` if the way leads through something that is no object.
fn get<'v>(root: &'v Value, keys: &[&str]) -> Result<Option<&'v Value>, ()> {
    let found = keys.iter().try_fold(root, |value, key| {
        (value.is_object() || value.is_null()).then(|| &value[key]).ok_or(())
    })?;
    Ok(Some(found).filter(|it| !it.is_null()))
}

fn slot<'v>(root: &'v mut Value, keys: &[&str]) -> &'v mut Value {
    keys.iter().fold(root, |value, key| &mut value[key])
}

fn to_value(json: &Json) -> Value {
    serde_json::from_str(&json.to_text()).unwrap()
}

#[test]
fn any_edits_agree_with_the_same_edits_on_a_value() {
    for seed in 0..20_000 {
        let rng = &mut Rng::with_seed(seed);
        let mut model = json!({"a": random::value(rng, 4), "b": random::value(rng, 4)});
        let text = random::spell(rng, &model);
        let mut document = Document::new(Json::parse(&text, PLANS[rng.usize(..4)]).unwrap());
        for _ in 0..8 {
            let keys: &Vec<_> = &(0..rng.usize(1..4))
                .map(|_| if rng.bool() { "a" } else { random::key(rng) })
                .collect();
            let (before, edits, new) = (model.clone(), document.edits(), random::value(rng, 1));
            let (found, mut cursor) = (get(&before, keys), document.cursor());
            let list = found
                .and_then(|it| it.map_or(Ok(Vec::new()), |it| it.as_array().cloned().ok_or(())));
            match rng.u8(..6) {
                0 => assert_eq!(
                    cursor.value(keys).map(|it| it.map(to_value)).map_err(drop),
                    found.map(|it| it.cloned())
                ),
                1 => assert_eq!(
                    cursor.peek(keys).as_deref(),
                    found.ok().flatten().and_then(Value::as_str)
                ),
                2 => {
                    assert_eq!(
                        cursor.set(keys, Json::from_typed(&new).unwrap()).is_ok(),
                        found.is_ok()
                    );
                    found.iter().for_each(|_| *slot(&mut model, keys) = new.clone());
                }
                3 => {
                    assert_eq!(
                        cursor.remove(keys).map(|it| it.as_ref().map(to_value)).map_err(drop),
                        found.map(|it| it.cloned())
                    );
                    if let (Ok(Some(_)), [parents @ .., key]) = (found, &keys[..]) {
                        slot(&mut model, parents).as_object_mut().unwrap().remove(*key);
                    }
                }
                4 => {
                    assert_eq!(
                        cursor.push(keys, Json::from_typed(&new).unwrap()).is_ok(),
                        list.is_ok()
                    );
                    list.into_iter().for_each(|list| {
                        *slot(&mut model, keys) = [list, vec![new.clone()]].concat().into()
                    });
                }
                _ => {
                    assert_eq!(
                        cursor.retain(keys, |mut item| Ok(item.peek(&[]).is_none())).is_ok(),
                        list.is_ok()
                    );
                    if let Ok(Some(Value::Array(_))) = found {
                        slot(&mut model, keys)
                            .as_array_mut()
                            .unwrap()
                            .retain(|item| !item.is_string());
                    }
                }
            }
            assert_eq!(to_value(document.json()), model, "seed {seed}");
            assert_eq!(document.edits() > edits, model != before, "seed {seed}");
        }
    }
}

#[test]
fn equality_goes_by_meaning() {
    for seed in 0..20_000 {
        let rng = &mut Rng::with_seed(seed);
        let first = random::value(rng, 2);
        let second = if rng.bool() { first.clone() } else { random::value(rng, 2) };
        let texts = [random::spell(rng, &first), random::spell(rng, &second)];
        let [a, b] = texts.each_ref().map(|text| Json::parse(text, PLANS[rng.usize(..4)]).unwrap());
        assert_eq!(a == b, first == second, "seed {seed}");
    }
}

#[test]
fn untouched_values_are_written_verbatim() {
    let text =
        r#"{"keep": {"n": 1.10, "big": 123456789012345678901234567890, "s": "\u0041"}, "old": 1}"#;
    let mut document = Document::new(Json::parse(text, Plan::Closed).unwrap());
    document.cursor().remove(&["old"]).unwrap();
    assert_eq!(
        document.json().to_text(),
        r#"{"keep":{"n": 1.10, "big": 123456789012345678901234567890, "s": "\u0041"}}"#
    );
}

#[test]
fn a_compact_value_has_whitespace_only_in_its_strings() {
    for text in [r#"{"a":["b c",1]}"#, "{ \"a\" :\n[\"b c\",\t1] }"] {
        let json = Json::parse(text, Plan::Closed).unwrap();
        assert_eq!(json.compact().unwrap().to_text(), r#"{"a":["b c",1]}"#);
    }
}

#[test]
fn the_last_of_a_repeated_key_counts_and_removal_takes_all() {
    let mut document =
        Document::new(Json::parse(r#"{"a": "first", "a": "last"}"#, Plan::Closed).unwrap());
    assert_eq!(document.cursor().remove(&["a"]), Ok(Some("last".into())));
    assert_eq!(document.json().to_text(), "{}");
}
