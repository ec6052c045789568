//! Our controller against OpenKruise's, from a cold start.

use podwright_tests::{
    peers::kruise,
    plane::{Process, chart},
};
use serde_json::json;

use crate::{
    control_plane,
    peers::isolated,
    timing::{row, table},
};

pub fn cold_start() {
    isolated(
        "peer-controller",
        &["kube-apiserver", "kruise-manager", "kruise-chart/"],
        compare_controllers,
    );
}

/// Each controller meets the same 500 StatefulSets, in a cluster that has no records yet.
fn compare_controllers() {
    table(
        "From the controller's start until 500 StatefulSets of 10 Pods are recorded.",
        &["Controller", "Seconds", "CPU seconds", "Peak memory, MB"],
    );
    let mut ours = None;
    let mut report = |name, seconds: f64, process: &Process| {
        let figures = [seconds, process.cpu().as_secs_f64(), process.memory("VmHWM")];
        let cells = figures.into_iter().zip(*ours.get_or_insert(figures));
        row(name, cells.map(|(it, ours)| format!("{it:.1} ({:.1}x)", it / ours)));
    };
    {
        let (plane, _) = control_plane::with_stateful_sets();
        let _served = chart::install(&plane, &json!({}));
        let (controller, seconds) =
            control_plane::cold_start(&plane.api, || chart::controller(&plane));
        report("podwright", seconds, &controller.process);
    }
    let unlimited = ["--rest-config-qps=10000", "--rest-config-burst=10000", "--v=0"];
    for (name, arguments) in [
        ("OpenKruise, as its chart runs it", &[][..]),
        ("OpenKruise, with no rate limit and no verbose log", &unlimited),
    ] {
        let (plane, _) = control_plane::with_stateful_sets();
        kruise::helm(&plane, "install", &[]);
        let (manager, seconds) =
            control_plane::cold_start(&plane.api, || kruise::start(&plane, arguments));
        report(name, seconds, &manager.process);
    }
}
