//! Generated YAML and whole trees of manifests, as we read them and as `kubectl --local` does.

use std::{env, fs, path::Path};

use podwright::yaml::Documents;
use podwright_tests::{items, path, run};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::kubectl::command;

const HEAD: &str = "apiVersion: v1\nkind: Thing\nmetadata: {name: a, labels: {a: b}}\n";

/// Pieces that are glued together into scalars, keys and noise.
const PIECES: [&str; 56] = [
    "a",
    "b c",
    "0",
    "1",
    "7",
    "10",
    ".",
    ".5",
    "e3",
    "e",
    "_",
    "0x",
    "0b",
    "0o",
    "-",
    "+",
    "on",
    "No",
    "null",
    "~",
    "true",
    "2001-01-01",
    ":",
    ": ",
    "#",
    " #",
    "'",
    "''",
    "\"",
    "\\n",
    "\\",
    ",",
    "[",
    "]",
    "{",
    "}",
    "!",
    "!!str ",
    "!!binary aGk=",
    "&x ",
    "*x",
    "<<",
    "%",
    "@",
    "?",
    "|",
    ">",
    "=",
    "é",
    "\t",
    " ",
    "\n",
    "\n   ",
    "\r\n   ",
    "\u{2028}",
    "...",
];
/// `$` stands for a few pieces.
const PLACES: [&str; 16] = [
    "v: $\n",
    "v: $",
    "v: '$'\n",
    "v: \"$\"$\n",
    "v: [$, $]\n",
    "v: {$: $}\n",
    "v:\n  $: a\n",
    "v:\n- $\n- $\n",
    "v: |\n  $\n  $",
    "v: >-$\n  $\n\n  $\n",
    "w: &x {a: 1}\nv:\n  $: *x\n",
    "v: a\n   $\n",
    "v: $\n---$\n{HEAD}",
    "v: |+\n  a\n\n--- #$\n{HEAD}",
    "v: a\n$\n",
    "v: [a,\n$]\n",
];

fn generated(random: &mut fastrand::Rng) -> String {
    let mut parts = PLACES[random.usize(..PLACES.len())].split('$');
    let mut text = format!("{HEAD}{}", parts.next().unwrap());
    for part in parts {
        for _ in 0..random.usize(..4) {
            text += PIECES[random.usize(..PIECES.len())];
        }
        text += &part.replace("{HEAD}", HEAD);
    }
    text
}

/// `kubectl label` prints the items of a List, and an empty map where it finds no labels.
fn objects(documents: Vec<Value>) -> Vec<Value> {
    let mut objects = Vec::new();
    for mut document in documents {
        if document.get("items").is_some() {
            objects.extend(self::objects(items(&document["items"]).to_vec()));
            continue;
        }
        if document.is_object() {
            let labels = &mut document["metadata"]["labels"];
            *labels = if labels.is_null() { json!({}) } else { labels.take() };
        }
        objects.push(document);
    }
    objects
}

/// What `docs/preview.md` lists as refused, though kubectl takes it.
const KNOWN_REFUSALS: [&str; 4] = [
    "found unexpected ':'",
    "found unknown escape character",
    "found character that cannot start any token",
    "the document has ended",
];

/// Checks that we read each text that kubectl reads, and read the same. Gives their number.
fn compare(texts: impl Iterator<Item = (String, String)>) -> usize {
    let (mut alike, mut refused, mut differences) = (0, 0, Vec::new());
    for (name, text) in texts {
        let ours: Result<Vec<_>, _> =
            Documents::in_file(&text).map(|it| it.map(|it| json!(it))).collect();
        let output = run(&mut command("json"), text.as_bytes());
        if !output.status.success() {
            continue;
        }
        let theirs = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
        match ours.map(objects) {
            Ok(ours) if ours == objects(theirs.map(Result::unwrap).collect()) => alike += 1,
            Err(error) if KNOWN_REFUSALS.iter().any(|it| error.cause.starts_with(it)) => {
                refused += 1
            }
            other => differences.push((name, other.err())),
        }
    }
    println!("{alike} read alike, {refused} refused for a known cause");
    assert_eq!(differences, []);
    alike
}

/// `SPELLINGS` sets how many are tried.
#[test]
fn generated_spellings_are_read_alike() {
    let count = env::var("SPELLINGS").map_or(200, |count| count.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(count as u64);
    let texts = (0..count)
        .map(|_| generated(&mut random))
        .map(|text| (text[HEAD.len()..].to_owned(), text));
    assert!(compare(texts) > count / 3);
}

fn files_below(path: &Path) -> Vec<(String, String)> {
    if let Ok(entries) = fs::read_dir(path) {
        return entries.flat_map(|entry| files_below(&entry.unwrap().path())).collect();
    }
    let is_manifest =
        path.extension().is_some_and(|it| it == "yaml" || it == "yml" || it == "json");
    let text = is_manifest.then(|| fs::read_to_string(path).ok()).flatten();
    Vec::from_iter(text.map(|text| (path.display().to_string(), text)))
}

/// `MANIFESTS` names another folder.
#[test]
fn a_tree_of_manifests_is_read_alike() {
    let folder = env::var_os("MANIFESTS").map_or(path("deploy"), Into::into);
    assert!(compare(files_below(&folder).into_iter()) > 0);
}
