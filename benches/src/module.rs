//! A fresh instance and one call, which is what each request costs a module.

use std::{cell::RefCell, collections::HashMap, rc::Rc, time::Duration};

use podwright_host::{LoadedModule, payload};
use podwright_tests::{COMBINED, evaluate, merged, modules, pods};
use serde_json::{Value, json};

use crate::{
    inputs::{self, first_policies},
    timing::{Contender, race, row, table},
};

#[derive(Default)]
pub struct Modules(RefCell<HashMap<String, Rc<LoadedModule>>>);

impl Modules {
    pub fn get(&self, name: &str) -> Rc<LoadedModule> {
        self.0
            .borrow_mut()
            .entry(name.to_owned())
            .or_insert_with(|| evaluate::load(name).into())
            .clone()
    }

    /// Checks first that the module gives the answer that is meant to be timed.
    fn call(&self, name: &str, request: &Value, answer: &str) -> Contender<'static> {
        self.call_with(name, settings(name), request, answer)
    }

    fn call_with(
        &self,
        name: &str,
        settings: Value,
        request: &Value,
        answer: &str,
    ) -> Contender<'static> {
        let (module, host) = (self.get(name), evaluate::usual_capabilities());
        let response = module.validate(request, &settings, &host);
        let given = if !response.allowed {
            "denied"
        } else if response.patch.is_some() {
            "mutated"
        } else {
            "accepted"
        };
        assert!(answer.contains(given), "{name}: {:?}", response.status);
        let payload = payload(request, &settings);
        Box::new(move || {
            drop(module.instantiate(&host).unwrap().call("validate", &payload).unwrap())
        })
    }
}

pub fn settings(module: &str) -> Value {
    if module == COMBINED { first_policies(5) } else { json!({}) }
}

/// The request on which `module` has the most to do.
pub fn busiest(module: &str, input: &inputs::Input) -> Value {
    if module == "delegate-pod" {
        pods::request(pods::chaperon(&input.pod))
    } else {
        input.opted_in()
    }
}

pub fn against_yardsticks() {
    let loaded = Modules::default();
    let names = [
        "yardsticks/accept",
        "yardsticks/echo",
        "yardsticks/typed",
        "liveness-backup",
        "namespace-priority",
        "proxy-pod",
    ];
    let columns = names.map(|name| name.trim_start_matches("yardsticks/"));
    table(
        "Fresh instance and call, in µs. In brackets: how many times faster than typed, whole and less accept.",
        &[&["Pod"], &columns[..]].concat(),
    );
    for input in inputs::typical() {
        let answer = |name: &str| if name.ends_with("accept") { "accepted" } else { "mutated" };
        let times = race(
            names.map(|name| loaded.call(name, &input.opted_in(), answer(name))).into(),
            Duration::from_secs(3),
        );
        let (floor, typed) = (times[0], times[2]);
        let yardsticks = times[..3].iter().map(|time| format!("{time:.0}"));
        let ours = times[3..].iter().map(|time| {
            format!("{time:.0} ({:.1}x, {:.1}x)", typed / time, (typed - floor) / (time - floor))
        });
        row(&input.name, yardsticks.chain(ours));
    }
}

pub fn hold() {
    let loaded = Modules::default();
    table("liveness-backup: fresh instance and call, in µs.", &["Pod", "Remove", "Hold", "Ratio"]);
    for input in inputs::typical() {
        // An elected Pod is not held. Listing the volumes makes Hold look at each of them.
        let volumes = podwright_tests::items(&input.pod["spec"]["volumes"]).iter();
        let local =
            volumes.filter(|it| it["emptyDir"].is_object()).map(|it| it["name"].as_str().unwrap());
        let annotations = json!({
            "multicluster.admiralty.io/elect": null,
            "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes": local.collect::<Vec<_>>().join(","),
        });
        let request = merged(
            input.opted_in(),
            &json!({"object": {"metadata": {"annotations": annotations}}}),
        );
        let call = |probes| {
            loaded.call_with("liveness-backup", json!({"probes": probes}), &request, "mutated")
        };
        let times = race(["Remove", "Hold"].map(call).into(), Duration::from_secs(3));
        row(
            &input.name,
            [
                format!("{:.0}", times[0]),
                format!("{:.0}", times[1]),
                format!("{:.2}x", times[1] / times[0]),
            ],
        );
    }
}

pub fn matrix() {
    let loaded = Modules::default();
    table(
        "Fresh instance and call, in µs: opted in / not opted in. A star marks a denial, for the 256 KiB annotation limit.",
        &["Pod", "accept", "typed"].into_iter().chain(modules()).collect::<Vec<_>>(),
    );
    for input in inputs::all_sizes() {
        // namespace-priority's opt-in is the Namespace's label, which other namespaces lack.
        let plain = merged(input.plain(), &json!({"namespace": "plain"}));
        let mut contenders = vec![
            loaded.call("yardsticks/accept", &plain, "accepted"),
            loaded.call("yardsticks/typed", &input.opted_in(), "mutated"),
        ];
        let mut stars = Vec::new();
        for name in modules() {
            let request = busiest(name, &input);
            let (response, _) = evaluate::natively(
                name,
                &request,
                &settings(name),
                &evaluate::usual_capabilities(),
            );
            stars.push(if response.allowed { "" } else { "*" });
            contenders.extend([
                loaded.call(name, &request, "mutated or denied"),
                loaded.call(name, &plain, "accepted"),
            ]);
        }
        let times = race(contenders, Duration::from_secs(2));
        let ours = times[2..]
            .chunks(2)
            .zip(stars)
            .map(|(pair, star)| format!("{:.0}{star} / {:.0}", pair[0], pair[1]));
        row(&input.name, times[..2].iter().map(|time| format!("{time:.0}")).chain(ours));
    }
}

pub fn refusals() {
    let loaded = Modules::default();
    let constraints = |yaml: String| {
        let annotation = json!({"metadata": {"annotations": {"multicluster.admiralty.io/proxy-pod-scheduling-constraints": yaml}}});
        ("proxy-pod", merged(pods::opted_in(pods::sized(0, 1)), &annotation))
    };
    let regexp = |pattern: String| {
        let source = json!({"metadata": {"annotations": {"multicluster.admiralty.io/no-prefix-label-regexp": pattern}}, "spec": {}});
        (
            "delegate-pod",
            merged(
                pods::chaperon(&pods::sized(0, 1)),
                &json!({"metadata": {"annotations": {pods::MANIFEST: source.to_string()}}}),
            ),
        )
    };
    let bomb: String =
        (1..30).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9))).collect();
    table("Time to refuse, in ms.", &["Annotation", "ms"]);
    for (name, (module, object)) in [
        ("YAML alias bomb, 9^29 values", constraints(format!("a0: &a0 x\n{bomb}"))),
        ("YAML nested 50,000 deep", constraints("[".repeat(50_000))),
        ("Regular expression of 100 KB", regexp("a|".repeat(50_000))),
        ("Regular expression of 10^9 states", regexp("((a{1000}){1000}){1000}".to_owned())),
    ] {
        let time = race(
            vec![loaded.call(module, &pods::request(object), "denied")],
            Duration::from_millis(300),
        )[0];
        row(name, [format!("{:.2}", time / 1e3)]);
    }
}
