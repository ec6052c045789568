//! The benchmarks, as Markdown tables. Arguments pick some by name. `docs/performance.md` has the method.

mod cli;
mod control_plane;
mod growth;
mod guard;
mod inputs;
mod module;
mod peers;
mod peers_controller;
mod peers_setup;
mod placement;
mod server;
mod timing;

use podwright_tests::{on_path, scenario};

/// A name, the programs that it needs, and its code.
type Benchmark = (&'static str, &'static [&'static str], fn());

fn main() {
    let chosen: Vec<_> = std::env::args().skip(1).collect();
    let all: [Benchmark; _] = [
        ("module", &[], module::against_yardsticks),
        ("hold", &[], module::hold),
        ("matrix", &[], module::matrix),
        ("refusals", &[], module::refusals),
        ("memory", &[], growth::memory),
        ("cli", &[], cli::scale),
        ("server", &["policy-server", "kube-apiserver"], server::cpu),
        ("soak", &["policy-server", "kube-apiserver"], server::soak),
        ("guard", &["kube-apiserver"], guard::scale),
        ("hops", &["kube-apiserver"], control_plane::hops),
        ("records", &["kube-apiserver", "policy-server"], control_plane::crowded_namespace),
        ("bursts", &["kube-apiserver", "policy-server"], placement::bursts),
        ("bystanders", &["kube-apiserver", "policy-server"], placement::bystanders),
        ("moves", &["kube-apiserver"], placement::moves),
        ("pins", &["kube-apiserver"], placement::pins),
        ("controller", &["kube-apiserver"], control_plane::controller),
        ("peers", &[], peers::admission),
        ("peer-controller", &[], peers_controller::cold_start),
    ];
    if let Some(unknown) = chosen.iter().find(|name| all.iter().all(|(known, ..)| known != name)) {
        eprintln!(
            "error: no benchmark is called {unknown}; there are {}",
            all.map(|(name, ..)| name).join(", ")
        );
        std::process::exit(2);
    }
    for (name, programs, run) in
        all.into_iter().filter(|(name, ..)| chosen.is_empty() || chosen.iter().any(|it| it == name))
    {
        if scenario::inside().is_none() {
            println!("\n## {name}");
        }
        match programs.iter().find(|program| !on_path(program)) {
            Some(missing) => println!("\nNot run: {missing} is not on PATH."),
            None => run(),
        }
    }
}
