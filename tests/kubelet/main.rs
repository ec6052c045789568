//! The install, Hold and the guard on a real kubelet, with real containers. The guard runs as the
//! chart's account, and verifies the kubelet's certificate.

mod app;
mod budget;
mod healing;
mod install;
mod install_cluster;
mod install_traffic;

use podwright_tests::{scenario, scenarios};

fn main() -> std::process::ExitCode {
    let mut all = scenarios!(&[] =>
        budget::an_outage_restarts_one_replica_and_the_kubelet_alone_restarts_all,
        budget::hung_replicas_are_replaced_one_at_a_time_by_guards_that_die_or_run_twice,
        budget::the_kubelet_restarts_late_what_a_disruption_budget_or_a_dead_guard_leaves,
        healing::a_hung_replica_is_replaced_promptly_whatever_its_probe,
        healing::a_pinned_pod_is_replaced_in_its_place,
        healing::brief_failures_a_slow_start_and_a_kubelet_restart_evict_nothing,
        install::the_pushed_image_runs_the_controller_and_the_guard,
    );
    all.extend(scenarios!(&["kubewarden-controller", "policy-server", "kubewarden/"] =>
        install::each_policy_works_under_kubewarden_until_the_uninstall,
    ));
    all.extend(scenarios!(&["kubewarden-controller", "policy-server", "kubewarden/", "podwright-released/"] =>
        install::no_pod_comes_out_wrong_during_an_upgrade_from_the_released_chart,
    ));
    scenario::run(all)
}
