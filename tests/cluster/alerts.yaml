rule_files: [rules.yaml]
tests:
  - interval: 1m
    input_series:
      # One of the controller's two Pods is ready, and the guard's goes after five minutes.
      - {series: 'podwright_controller_job_ready{name="placement", pod="a"}', values: 1x30}
      - {series: 'podwright_controller_job_ready{name="placement", pod="b"}', values: 0x30}
      - {series: 'podwright_controller_job_ready{name="liveness", pod="c"}', values: 1x4 stale}
      - {series: 'podwright_controller_pinned_pending_pods{namespace="data", workload="statefulset/db", pod="a"}', values: 1x30}
      - {series: 'podwright_controller_pinned_pending_pods{namespace="data", workload="statefulset/brief", pod="a"}', values: 1x4 stale}
      - {series: 'podwright_controller_restarts_paused{namespace="shop", workload="web", pod="c"}', values: 1x30}
      - {series: 'podwright_controller_unreadable_kubelets{pod="c"}', values: 2x30}
    alert_rule_test:
      - {eval_time: 9m, alertname: PodwrightJobNotReady}
      - {eval_time: 9m, alertname: PodwrightPinnedPodPending}
      - {eval_time: 9m, alertname: PodwrightRestartsPaused}
      - {eval_time: 9m, alertname: PodwrightKubeletsUnreadable}
      - eval_time: 20m
        alertname: PodwrightJobNotReady
        exp_alerts:
          - exp_labels: {severity: warning, name: liveness}
            exp_annotations: {summary: No Pod of podwright's job liveness is ready. Run `podwright status`.}
      - eval_time: 20m
        alertname: PodwrightPinnedPodPending
        exp_alerts:
          - exp_labels: {severity: warning, namespace: data, workload: statefulset/db}
            exp_annotations: {summary: No Node can take a pinned Pod of statefulset/db. Run `podwright pins -n data`.}
      - eval_time: 20m
        alertname: PodwrightRestartsPaused
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, workload: web}
            exp_annotations: {summary: Replacing Pods of web in shop does not cure their liveness probes. Look at what they depend on.}
      - eval_time: 20m
        alertname: PodwrightKubeletsUnreadable
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The guard cannot read some kubelets, so hung Pods on those Nodes restart late. Run `podwright status`."}
