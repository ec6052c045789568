//! `podwright preview` on many workloads.

use std::{
    fs,
    process::Stdio,
    time::{Duration, Instant},
};

use podwright_tests::{program, read, yaml_documents};
use serde_json::{Value, json};

use crate::timing::{row, table};

/// Copies of the three examples' workloads in turn, each of which a policy changes.
fn manifests(workloads: usize) -> String {
    let examples =
        ["shop", "multicluster", "sticky"].map(|name| read(&format!("examples/{name}.yaml")));
    let mut text = String::new();
    for index in 0..workloads {
        for document in examples[index % 3].split("---\n") {
            if index < 3
                || !["kind: Namespace", "kind: Target"].iter().any(|kind| document.contains(kind))
            {
                let renamed =
                    ["web", "worker", "db"].iter().fold(document.to_owned(), |text, name| {
                        text.replace(&format!(" {name}"), &format!(" {name}{index}"))
                    });
                text += &format!("---\n{renamed}");
            }
        }
    }
    text
}

pub fn scale() {
    table(
        "Wall time and peak memory. Every workload is changed.",
        &["Input", "MB in", "Output", "s", "MB"],
    );
    let list = |text: &str| {
        format!(
            "{:#}",
            json!({"apiVersion": "v1", "kind": "List", "items": Value::from(yaml_documents(text))})
        )
    };
    let (small, large) = (manifests(1_000), manifests(10_000));
    for (name, text, output) in [
        ("1,000 workloads", &small, "diff"),
        ("10,000 workloads", &large, "diff"),
        ("100,000 workloads", &manifests(100_000), "diff"),
        ("10,000 workloads", &large, "yaml"),
        ("10,000 in one JSON List", &list(&large), "diff"),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, text).unwrap();
        let (start, mut command) = (Instant::now(), program("podwright"));
        command
            .args(["preview", "--output", output])
            .arg(file.path())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let (mut child, mut peak) = (command.spawn().unwrap(), 0.0);
        while child.try_wait().unwrap().is_none() {
            peak = podwright_tests::plane::memory_of(child.id(), "VmHWM").unwrap_or(peak);
            std::thread::sleep(Duration::from_millis(1));
        }
        assert!(child.wait().unwrap().success());
        row(
            name,
            [
                format!("{:.1}", text.len() as f64 / 1e6),
                output.to_owned(),
                format!("{:.2}", start.elapsed().as_secs_f64()),
                format!("{peak:.0}"),
            ],
        );
    }
}
