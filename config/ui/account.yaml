apiVersion: v1
kind: ServiceAccount
metadata:
  name: nave-ui
  namespace: nave-system
---
# The console does all for a person as that person. The right to impersonate makes its
# token worth as much as an administrator's.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nave-ui
rules:
- apiGroups: [""]
  resources: [users, groups]
  verbs: [impersonate]
- apiGroups: [nave.dev]
  resources: [gitsources, interventions, ocisources, spokeclusters, syncreleases, syncs, syncsets, synctargets]
  verbs: [list, watch]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [nave]
  verbs: [get]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterrolebindings]
  resourceNames: [nave]
  verbs: [get]
- apiGroups: [""]
  resources: [serviceaccounts]
  resourceNames: [nave]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nave-ui
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nave-ui
subjects:
- kind: ServiceAccount
  name: nave-ui
  namespace: nave-system
