rules:
  - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
mutating: true
executionMode: kubewarden-wapc
annotations: {}
