apiVersion: v2
name: podwright
description: Kubernetes Pod mutations as Kubewarden policies, in one webhook hop
type: application
version: 0.2.0
appVersion: 0.2.0
# matchConditions are stable from 1.30.
kubeVersion: ">=1.30.0-0"
