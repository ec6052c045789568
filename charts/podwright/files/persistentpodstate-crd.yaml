apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: persistentpodstates.apps.kruise.io
spec:
  group: apps.kruise.io
  names:
    kind: PersistentPodState
    listKind: PersistentPodStateList
    plural: persistentpodstates
    singular: persistentpodstate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.targetRef.kind
      name: Kind
      type: string
    - jsonPath: .spec.targetRef.name
      name: Workload
      type: string
    - jsonPath: .spec.requiredPersistentTopology.nodeTopologyKeys
      name: Required
      type: string
    - jsonPath: .spec.preferredPersistentTopology[0].preference.nodeTopologyKeys
      name: Preferred
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Sends a workload's recreated Pods back to where they last ran.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: Which workload's Pods return to where they ran, and by which Node labels.
            properties:
              persistentPodAnnotations:
                description: Pod annotations to record for other readers. They are never put back on a Pod.
                items:
                  description: A Pod annotation to record.
                  properties:
                    key:
                      description: The annotation's key.
                      type: string
                  required:
                  - key
                  type: object
                type: array
              persistentPodStateRetentionPolicy:
                description: >-
                  WhenScaled, the default, drops a record on scale-down. WhenDeleted keeps it
                  until the workload goes.
                type: string
              preferredPersistentTopology:
                description: A recreated Pod prefers a Node with the recorded values of these labels.
                items:
                  description: A kind of place that the scheduler prefers.
                  properties:
                    preference:
                      description: The labels that must all match for the weight to count.
                      properties:
                        nodeTopologyKeys:
                          description: Keys of Node labels.
                          items:
                            type: string
                          type: array
                      required:
                      - nodeTopologyKeys
                      type: object
                    weight:
                      description: From 1 to 100.
                      format: int32
                      type: integer
                  required:
                  - weight
                  - preference
                  type: object
                type: array
              requiredPersistentTopology:
                description: A recreated Pod must run on a Node with the recorded values of these labels.
                properties:
                  nodeTopologyKeys:
                    description: Keys of Node labels.
                    items:
                      type: string
                    type: array
                required:
                - nodeTopologyKeys
                type: object
              targetRef:
                description: The workload.
                properties:
                  apiVersion:
                    description: The workload's group and version. The version does not count.
                    type: string
                  kind:
                    description: The workload's kind.
                    type: string
                  name:
                    description: The workload's name.
                    type: string
                required:
                - apiVersion
                - kind
                - name
                type: object
            required:
            - targetRef
            type: object
          status:
            description: Where the workload's Pods ran.
            properties:
              observedGeneration:
                description: The generation of the spec that the records follow.
                format: int64
                type: integer
              podStates:
                additionalProperties:
                  description: Where a Pod was when it was last Ready.
                  properties:
                    annotations:
                      additionalProperties:
                        type: string
                      description: The Pod's values for persistentPodAnnotations.
                      type: object
                    nodeName:
                      description: The Node.
                      type: string
                    nodeTopologyLabels:
                      additionalProperties:
                        type: string
                      description: The Node's values for the required and preferred keys.
                      type: object
                  type: object
                description: The records, by Pod name.
                type: object
            required:
            - observedGeneration
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
