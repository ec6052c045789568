template: &template {metadata: {labels: {app: a}, annotations: {note: x}}, spec: {containers: []}}
owner: &owner {name: a, uid: 00000000-0000-0000-0000-000000000000, controller: true, blockOwnerDeletion: true}
metadata: &metadata {generateName: a-, labels: {app: a}, annotations: {note: x}}

cases:
  - workload: {apiVersion: v1, kind: PodList, items: [{metadata: {name: a}, spec: {containers: []}}]}
    pod: {metadata: {name: a}}
  - workload: {apiVersion: apps/v1, kind: Deployment, metadata: {name: a, namespace: own}, spec: {template: *template}}
    pod:
      metadata:
        <<: *metadata
        namespace: own
        generateName: a-xxxxx-
        labels: {app: a, pod-template-hash: xxxxx}
        ownerReferences: [{<<: *owner, apiVersion: apps/v1, kind: ReplicaSet, name: a-xxxxx}]
  - workload: {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: a, uid: "7"}, spec: {template: *template}}
    pod: {metadata: {<<: *metadata, ownerReferences: [{<<: *owner, apiVersion: apps/v1, kind: ReplicaSet, uid: "7"}]}}
  - workload: {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: a}, spec: {template: *template}}
    pod:
      metadata:
        <<: *metadata
        labels: &revision {app: a, controller-revision-hash: xxxxx}
        ownerReferences: [{<<: *owner, apiVersion: apps/v1, kind: DaemonSet}]
  - workload: {apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, metadata: {name: a}, spec: {template: *template}}
    pod:
      metadata: {<<: *metadata, labels: *revision, ownerReferences: [{<<: *owner, apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet}]}
  - workload: {apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {template: *template}}
    pod:
      metadata:
        <<: *metadata
        labels: {app: a, job-name: a, batch.kubernetes.io/job-name: a}
        ownerReferences: [{<<: *owner, apiVersion: batch/v1, kind: Job}]
  - workload: {apiVersion: batch/v1, kind: CronJob, metadata: {name: a}, spec: {jobTemplate: {spec: {template: *template}}}}
    pod:
      metadata:
        <<: *metadata
        generateName: a-xxxxx-
        labels: {app: a, job-name: a-xxxxx, batch.kubernetes.io/job-name: a-xxxxx}
        ownerReferences: [{<<: *owner, apiVersion: batch/v1, kind: Job, name: a-xxxxx}]
  - workload:
      apiVersion: apps.kruise.io/v1beta1
      kind: StatefulSet
      metadata: {name: a}
      spec:
        serviceName: peers
        ordinals: {start: 3}
        reserveOrdinals: ["3-4"]
        volumeClaimTemplates: [{metadata: {name: data}}]
        template: {<<: *template, spec: {containers: [], volumes: [{name: data, emptyDir: {}}, {name: own}]}}
    pod:
      metadata:
        <<: *metadata
        name: a-5
        labels: {<<: *revision, statefulset.kubernetes.io/pod-name: a-5, apps.kubernetes.io/pod-index: "5"}
        ownerReferences: [{<<: *owner, apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet}]
      spec:
        hostname: a-5
        subdomain: peers
        volumes: [{name: data, persistentVolumeClaim: {claimName: data-a-5}}, {name: own}]
