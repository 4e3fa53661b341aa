apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: settings-reader
rules:
- {apiGroups: [""], resources: [configmaps], verbs: [get]}
