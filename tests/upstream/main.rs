//! The tests that need the programs or files of Kubewarden, Admiralty or OpenKruise.

mod admiralty;
mod cluster;
mod crd;
mod known_fields;
mod kruise;
mod migration;
mod registry;

use podwright_tests::{scenario, scenarios};

fn main() -> std::process::ExitCode {
    let all = [
        scenarios!(&["PODWRIGHT_TEST_DATA"] => crd::ours_has_the_schema_of_openkruises),
        scenarios!(&["kwctl", "policy-server"] => registry::pushed_modules_load_by_digest),
        scenarios!(&["kubernetes-1.30/"] => known_fields::follow_the_schema),
        scenarios!(&["admiralty-agent", "admiralty-scheduler", "admiralty/"] =>
            admiralty::workloads_run_in_the_target_and_leave_nothing_behind,
            admiralty::gates_pins_and_the_stock_webhook_upset_nothing,
            admiralty::a_kept_newer_field_leaves_the_proxy_terminating,
        ),
        scenarios!(&["kruise-manager", "kruise-chart/"] =>
            kruise::our_defaults_leave_placement_to_it,
            kruise::our_policy_places_by_its_records,
            kruise::its_webhook_places_by_our_records,
            migration::openkruise_installed_second_takes_over_the_records,
            migration::leaving_openkruise_keeps_the_records,
            migration::saved_records_outlive_a_plain_uninstall,
        ),
    ];
    scenario::run(all.into_iter().flatten().collect())
}
