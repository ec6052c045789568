//! The tests beside the real Admiralty and OpenKruise.

mod admiralty;
mod cluster;
mod known_fields;
mod kruise;
mod migration;

use podwright_tests::{scenario, scenarios};

fn main() -> std::process::ExitCode {
    let all = [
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
