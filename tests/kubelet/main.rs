//! Hold and the guard on a real kubelet, with real containers. The guard runs as the chart's
//! account, and verifies the kubelet's certificate.

mod app;
mod budget;
mod healing;

use podwright_tests::{scenario, scenarios};

fn main() -> std::process::ExitCode {
    scenario::run(scenarios!(&[] =>
        budget::an_outage_restarts_one_replica_and_the_kubelet_alone_restarts_all,
        budget::hung_replicas_are_replaced_one_at_a_time_by_guards_that_die_or_run_twice,
        budget::the_kubelet_restarts_late_what_a_disruption_budget_or_a_dead_guard_leaves,
        healing::a_hung_replica_is_replaced_promptly_whatever_its_probe,
        healing::a_pinned_pod_is_replaced_in_its_place,
        healing::brief_failures_a_slow_start_and_a_kubelet_restart_evict_nothing,
    ))
}
