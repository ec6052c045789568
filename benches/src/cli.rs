//! `podwright preview` on many workloads.

use std::{
    fs,
    process::Stdio,
    time::{Duration, Instant},
};

use podwright_tests::{corpus, merged, path, pods, program, read, yaml_documents};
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

/// What `kubectl get namespaces,pods -A -o json` prints, at `bytes` without its whitespace. Every
/// tenth Pod is in a namespace that names another class.
fn running_pods(bytes: usize) -> Value {
    let samples = corpus::recorded().into_iter().map(|(_, pod)| pod).chain([pods::sized(8_000, 2)]);
    let (mut items, mut length) = (pods::cluster(), 0);
    for (index, pod) in Vec::from_iter(samples).into_iter().cycle().enumerate() {
        let namespace = if index % 10 == 0 { "shop" } else { "plain" };
        let metadata = json!({"name": format!("pod-{index}"), "namespace": namespace});
        let running = json!({"metadata": metadata, "spec": {"nodeName": "a-1"}, "status": {"phase": "Running"}});
        let pod = merged(pod, &running);
        length += pod.to_string().len();
        items.push(pod);
        if length >= bytes {
            break;
        }
    }
    list(items)
}

fn list(items: Vec<Value>) -> Value {
    json!({"apiVersion": "v1", "kind": "List", "items": items})
}

pub fn scale() {
    table(
        "Wall time and peak memory. Every workload is changed, and every tenth running Pod.",
        &["Input", "MB in", "Policies", "Output", "s", "MB"],
    );
    let (small, large) = (manifests(1_000), manifests(10_000));
    let (built_in, chart) = (None, Some(path("deploy/podwright.yaml")));
    for (name, text, policies, output) in [
        ("1 workload", &manifests(1), &chart, "diff"),
        ("1,000 workloads", &small, &built_in, "diff"),
        ("10,000 workloads", &large, &built_in, "diff"),
        ("10,000 workloads", &large, &chart, "diff"),
        ("100,000 workloads", &manifests(100_000), &built_in, "diff"),
        ("10,000 workloads", &large, &built_in, "yaml"),
        ("10,000 workloads", &large, &chart, "report"),
        (
            "10,000 in one JSON List",
            &format!("{:#}", list(yaml_documents(&large))),
            &built_in,
            "diff",
        ),
        ("A List of running Pods", &running_pods(51_000_000).to_string(), &chart, "diff"),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, text).unwrap();
        let (start, mut command) = (Instant::now(), program("podwright"));
        command
            .args(["preview", "--output", output])
            .args(policies)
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
                if policies.is_some() { "the chart's" } else { "defaults" }.to_owned(),
                output.to_owned(),
                format!("{:.2}", start.elapsed().as_secs_f64()),
                format!("{peak:.0}"),
            ],
        );
    }
}
