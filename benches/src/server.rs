//! The real policy-server, called directly.

use std::thread;

use podwright_tests::{
    COMBINED, corpus, evaluate, merged,
    plane::{ControlPlane, PolicyServer},
    pods, wasm,
};
use serde_json::{Value, json};

use crate::{
    inputs::{self, first_policies},
    timing::{quantile, row, table},
};

/// A server with `policies`, each a name, a module and settings, in the usual cluster.
pub fn start(plane: &ControlPlane, policies: &[(&str, &str, Value)]) -> PolicyServer {
    let policy = |(name, module, settings): &(&str, &str, Value)| {
        let module = format!("file://{}", wasm(module).display());
        json!({"metadata": {"name": name}, "spec": {"module": module, "settings": settings, "mutating": true, "contextAwareResources": evaluate::grants(COMBINED)}})
    };
    PolicyServer::start(
        &policies.iter().map(policy).collect::<Vec<_>>(),
        Some(&plane.kubeconfig),
        &[],
        &["--log-level=warn"],
    )
}

pub fn cpu() {
    let plane = ControlPlane::with_usual_objects();
    let server = start(
        &plane,
        &[
            ("accept", "yardsticks/accept", json!({})),
            ("echo", "yardsticks/echo", json!({})),
            ("typed", "yardsticks/typed", json!({})),
            ("liveness", "liveness-backup", json!({})),
            ("three", COMBINED, first_policies(3)),
        ],
    );
    table(
        "The server's CPU per request, in µs.",
        &[
            "Pod",
            "accept",
            "not opted in (of accept)",
            "echo",
            "liveness-backup (of echo)",
            "typed",
            "three policies combined (below three typed)",
        ],
    );
    let agent = ureq::agent();
    for input in inputs::typical() {
        let [plain, opted_in] =
            [input.plain(), input.opted_in()].map(|it| pods::review(&it).to_string());
        let runs = [
            ("accept", &plain),
            ("liveness", &plain),
            ("echo", &opted_in),
            ("liveness", &opted_in),
            ("typed", &opted_in),
            ("three", &opted_in),
        ];
        let mut samples = runs.map(|(policy, review)| {
            let response = server.validate(&agent, policy, review);
            assert!(
                response.allowed && response.patch.is_some() == (*review == opted_in),
                "{policy}: {response:?}"
            );
            Vec::new()
        });
        for _ in 0..25 {
            for ((policy, review), samples) in runs.iter().zip(&mut samples) {
                let before = server.process.cpu();
                (0..100).for_each(|_| drop(server.post(&agent, policy, review)));
                samples.push(server.process.cpu().saturating_sub(before).as_secs_f64() * 1e4);
            }
        }
        let [accept, passed, echo, moved, typed, three] = samples.map(|it| quantile(it, 0.5));
        row(
            &input.name,
            [
                format!("{accept:.0}"),
                format!("{passed:.0} ({:.2}x)", passed / accept),
                format!("{echo:.0}"),
                format!("{moved:.0} ({:.2}x)", moved / echo),
                format!("{typed:.0}"),
                format!("{three:.0} ({:.1}x)", 3.0 * typed / three),
            ],
        );
    }
}

/// 100,000 mixed requests from 32 connections, each answer compared whole with the library's.
pub fn soak() {
    const CONNECTIONS: usize = 32;
    const ROUNDS: usize = 5;
    let (plane, settings) = (ControlPlane::with_usual_objects(), first_policies(5));
    let server = start(&plane, &[(COMBINED, COMBINED, settings.clone())]);
    let host = evaluate::usual_capabilities();
    let mix = corpus::pods().into_iter().flat_map(|pod| {
        let broken =
            merged(pods::opted_in(pod.clone()), &json!({"spec": {"containers": "broken"}}));
        [pods::chaperon(&pod), pods::opted_in(pod.clone()), broken, pod]
    });
    let mix = mix.enumerate().map(|(index, object)| {
        let request = merged(pods::request(object), &json!({"uid": index.to_string()}));
        (
            pods::review(&request).to_string(),
            evaluate::natively(COMBINED, &request, &settings, &host).0,
        )
    });
    let mix: &Vec<_> = &mix.collect();

    table(
        "Mixed requests from 32 connections.",
        &["Requests", "Wrong answers", "Server memory, MB"],
    );
    let (server, each) = (&server, 100_000 / CONNECTIONS / ROUNDS);
    for round in 1..=ROUNDS {
        let wrong: usize = thread::scope(|scope| {
            let client = |offset| {
                let (agent, turns) = (ureq::agent(), mix.iter().cycle().skip(offset).take(each));
                scope.spawn(move || {
                    turns
                        .filter(|(review, expected)| {
                            server.validate(&agent, COMBINED, review) != *expected
                        })
                        .count()
                })
            };
            let clients: Vec<_> = (0..CONNECTIONS).map(client).collect();
            clients.into_iter().map(|it| it.join().unwrap()).sum()
        });
        row(
            &(round * each * CONNECTIONS).to_string(),
            [wrong.to_string(), format!("{:.0}", server.process.memory("VmRSS"))],
        );
    }
}
