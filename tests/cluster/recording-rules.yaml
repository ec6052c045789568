# A promtool test. POLICY stands for the name of a policy that runs namespace-priority.
rule_files: [rules.yaml]
tests:
  - interval: 1m
    input_series:
      - series: kubewarden_policy_evaluations_total{policy_name="clusterwide-POLICY", request_origin="validate", resource_kind="Pod", resource_namespace="shop", accepted="true", mutated="true"}
        values: 5 5
      - series: kubewarden_policy_evaluations_total{policy_name="clusterwide-POLICY", request_origin="validate", resource_kind="Pod", resource_namespace="shop", accepted="true", mutated="false"}
        values: 3 3
      - series: kubewarden_policy_evaluations_total{policy_name="clusterwide-POLICY", request_origin="validate", resource_kind="Pod", resource_namespace="shop", accepted="false", mutated="false"}
        values: 2 2
      - series: kubewarden_policy_evaluations_total{policy_name="clusterwide-POLICY", request_origin="validate", resource_kind="Pod", resource_namespace="calm", accepted="true", mutated="true"}
        values: 1 1
      - series: kubewarden_policy_evaluations_total{policy_name="clusterwide-POLICY", request_origin="validate", resource_kind="PersistentPodState", resource_namespace="shop", accepted="true", mutated="false"}
        values: 100 100
      - series: kubewarden_policy_evaluations_total{policy_name="clusterwide-podwright", request_origin="validate", resource_kind="Pod", resource_namespace="shop", accepted="true", mutated="true"}
        values: 100 100
    promql_expr_test:
      - expr: '{__name__=~"theatre_.*"}'
        eval_time: 1m
        exp_samples:
          - {labels: 'theatre_workloads_priority_injector_handle_total{pod_namespace="shop"}', value: 10}
          - {labels: 'theatre_workloads_priority_injector_mutate_total{pod_namespace="shop"}', value: 5}
          - {labels: 'theatre_workloads_priority_injector_skip_total{pod_namespace="shop"}', value: 3}
          - {labels: 'theatre_workloads_priority_injector_errors_total{pod_namespace="shop"}', value: 2}
          - {labels: 'theatre_workloads_priority_injector_handle_total{pod_namespace="calm"}', value: 1}
          - {labels: 'theatre_workloads_priority_injector_mutate_total{pod_namespace="calm"}', value: 1}
          - {labels: 'theatre_workloads_priority_injector_skip_total{pod_namespace="calm"}', value: 0}
          - {labels: 'theatre_workloads_priority_injector_errors_total{pod_namespace="calm"}', value: 0}
