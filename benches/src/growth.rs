//! How much memory an instance takes.

use std::fs;

use podwright_host::payload;
use podwright_tests::{evaluate, modules};

use crate::{
    inputs,
    module::{Modules, busiest, settings},
    timing::{row, table},
};

/// The size of the one live instance's memory, in MB. The provider does not expose it, but it
/// is what is writable just below wasmtime's reservation of 4 GiB.
fn linear_memory() -> f64 {
    let (mut start_of_run, mut end_of_run) = (0, 0);
    for line in fs::read_to_string("/proc/self/maps").unwrap().lines() {
        let (range, permissions) = line.split_once(' ').unwrap();
        let (start, end) = range.split_once('-').unwrap();
        let [start, end] = [start, end].map(|it| u64::from_str_radix(it, 16).unwrap());
        if permissions.starts_with("---") && end - start > 3 << 30 {
            return (end_of_run - start_of_run) as f64 / 1e6;
        }
        if permissions.starts_with("rw") {
            (start_of_run, end_of_run) =
                (if start == end_of_run { start_of_run } else { start }, end);
        }
    }
    panic!("no instance is alive")
}

pub fn memory() {
    let (loaded, host) = (Modules::default(), evaluate::usual_capabilities());
    let after = |name: &str, payload: &[u8], calls| {
        let instance = loaded.get(name).instantiate(&host).unwrap();
        (0..calls).for_each(|_| drop(instance.call("validate", payload).unwrap()));
        linear_memory()
    };
    let columns: Vec<_> = ["Pod, opted in", "Allowed"].into_iter().chain(modules()).collect();
    table("Peak Wasm memory, in MB. Allowed is 2 MB plus five times the request.", &columns);
    let sizes = inputs::all_sizes();
    let payload = |name, input| payload(&busiest(name, input), &settings(name));
    for input in &sizes {
        let allowed = 2.0 + 5.0 * input.opted_in().to_string().len() as f64 / 1e6;
        let peaks = modules().map(|name| after(name, &payload(name, input), 1));
        row(&input.name, [allowed].into_iter().chain(peaks).map(|size| format!("{size:.2}")));
    }
    let peaks =
        modules().map(|name| format!("{:.2}", after(name, &payload(name, &sizes[0]), 100_000)));
    row(&format!("{}, 100,000 calls", sizes[0].name), [String::new()].into_iter().chain(peaks));
}
