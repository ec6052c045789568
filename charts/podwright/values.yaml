# With false, the chart renders nothing. This is for a parent chart's `condition`.
enabled: true
# Helm hands a parent chart's global values to each subchart. This chart reads none of them.
global: {}

# Where `make push` put the modules and the image, such as registry.example/team/podwright. Required.
registry: ""
# Their tag. Empty means this chart's version.
tag: ""
# A digest for each module and for podwright-controller, used in place of the tag.
# `make push` writes the registry and the digests to dist/values.yaml.
digests: {}

# The start of each object's name. Empty means the release's name.
fullnameOverride: ""
# These go on every object.
commonLabels: {}
commonAnnotations: {}

# One module runs all policies, so a Pod makes one webhook call. With false, each policy has its own.
combined: true
# With monitor, no Pod is changed, refused or evicted. Records are still kept.
# Kubewarden lets a policy go from monitor to protect, but not back.
mode: protect
# No policy acts in these namespaces, nor in kube-system, Kubewarden's namespace and this release's.
excludedNamespaces: []
# A namespace must also match this label selector. Use it to roll podwright out team by team.
namespaceSelector: {}

kubewarden:
  namespace: kubewarden
  policyServer: default
  # That PolicyServer's service account, which gets the read rights.
  serviceAccount: policy-server

# `settings` takes every setting that the policy's README lists.
policies:
  namespacePriority:
    enabled: true
    settings:
      namespaceLabel: theatre-priority-injector
  livenessBackup:
    enabled: true
    settings:
      enableAnnotation: apps.kruise.io/using-enhanced-liveness
      probes: Hold
      ownerApiGroups: [apps, apps.kruise.io]
  proxyPod:
    enabled: false
    settings:
      keyPrefix: multicluster.admiralty.io/
  persistentPodState:
    # auto: on, unless the cluster runs OpenKruise, which places Pods itself, and
    # `controller.enabled` is not true.
    enabled: auto
    settings:
      apiVersion: apps.kruise.io/v1alpha1
      # Each is {group, version, kind, resource}. The controller gets the same list.
      workloads: []
  delegatePod:
    enabled: false
    settings: {}

# The controller records where Pods ran. The values from `image` on apply to the guard's Pods too.
controller:
  # auto: on if persistentPodState is, and the cluster does not run OpenKruise.
  enabled: auto
  # The PersistentPodState CRD comes with the controller, and stays after an uninstall.
  installCRD: true
  # Lets Kubernetes' `view` role read PersistentPodStates, and its `edit` role write all but their records.
  aggregateRoles: true
  # Empty means podwright-controller in `registry`.
  image: ""
  imagePullSecrets: []
  # Above one, a PodDisruptionBudget lets one go at a time.
  replicas: 1
  # Such as debug, or info,kube=debug. Empty means info.
  logLevel: ""
  resources:
    requests: {cpu: 10m, memory: 64Mi}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []
  podLabels: {}
  podAnnotations: {}
  # The image names user 65532. None is set here, so that OpenShift can choose another.
  podSecurityContext:
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
  securityContext:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}

# The guard replaces Pods whose held liveness probes fail.
guard:
  # auto: on if livenessBackup holds probes. In monitor mode it is always off.
  enabled: auto
  # The CA of the kubelets' certificates, as PEM. Empty means the cluster's CA.
  kubeletCA: ""
  # Do not verify those certificates. This is for clusters with self-signed ones, such as kind's.
  kubeletInsecureTLS: false

# Lets the controller and the guard reach only these ports, and be reached only for their metrics.
networkPolicy:
  enabled: false
  apiServerPorts: [443, 6443]
  kubeletPorts: [10250]
  # Who may read the metrics, as a NetworkPolicy's `from`. Empty means anyone.
  metricsFrom: []

# These three need the Prometheus operator.
podMonitor:
  enabled: false
  labels: {}
alerts:
  enabled: false
  labels: {}
# Gives theatre's four counters.
recordingRules:
  enabled: false
  labels: {}
