# Where `make push` put the modules, such as registry.example/team/podwright. Required.
registry: ""
# The tag of the modules and of the controller's image. Empty means this chart's version.
tag: ""

# One module for all policies, and so one webhook call. With false, each has its own.
combined: true
# With monitor, the policies only log what they would have done. The controller still records.
# Kubewarden lets a policy go from monitor to protect, but not back.
mode: protect
# Left out beside kube-system, Kubewarden's namespace and this release's.
excludedNamespaces: []

kubewarden:
  namespace: kubewarden
  policyServer: default
  # That PolicyServer's service account, which gets the read rights.
  serviceAccount: policy-server

# `settings` takes every setting of the policy. Those that the selectors follow are spelled out.
policies:
  namespacePriority:
    enabled: true
    settings:
      namespaceLabel: theatre-priority-injector
  livenessBackup:
    enabled: true
    settings:
      enableAnnotation: apps.kruise.io/using-enhanced-liveness
  proxyPod:
    enabled: false
    settings:
      keyPrefix: multicluster.admiralty.io/
  persistentPodState:
    enabled: true
    settings:
      apiVersion: apps.kruise.io/v1alpha1
      # Each is {group, version, kind, resource}. The controller gets the same list.
      workloads: []
  delegatePod:
    enabled: false
    settings: {}

controller:
  # auto: on if persistentPodState is enabled and the cluster does not run OpenKruise.
  enabled: auto
  # The CRD comes with the controller, and stays after an uninstall.
  installCRD: true
  # Empty means <registry>/podwright-controller:<tag>.
  image: ""
  imagePullSecrets: []
  resources:
    requests: {cpu: 10m, memory: 64Mi}
  nodeSelector: {}
  tolerations: []

# A PrometheusRule that gives theatre's four counters. It needs the Prometheus operator.
recordingRules:
  enabled: false
  labels: {}
