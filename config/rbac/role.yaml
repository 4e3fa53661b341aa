---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nave
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - bundles.nave.dev
  - gitsources.nave.dev
  - interventions.nave.dev
  - ocisources.nave.dev
  - spokeclusters.nave.dev
  - syncreleases.nave.dev
  - syncs.nave.dev
  - syncsets.nave.dev
  - synctargets.nave.dev
  - tenants.nave.dev
  resources:
  - customresourcedefinitions
  verbs:
  - get
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - clusters
  verbs:
  - list
  - watch
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - multicluster.x-k8s.io
  resources:
  - clusterprofiles
  verbs:
  - list
  - watch
- apiGroups:
  - nave.dev
  resources:
  - bundles
  verbs:
  - create
  - delete
  - get
  - list
  - watch
- apiGroups:
  - nave.dev
  resources:
  - clusterimports
  - notifiers
  - ocisources
  - tenants
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - nave.dev
  resources:
  - clusterimports/status
  - gitsources/status
  - inspections/status
  - notifiers/status
  - ocisources/status
  - spokeclusters/status
  - syncs/status
  - syncsets/status
  - synctargets/status
  verbs:
  - patch
- apiGroups:
  - nave.dev
  resources:
  - gitsources
  - interventions
  - spokeclusters
  - syncreleases
  - syncs
  - synctargets
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - nave.dev
  resources:
  - inspections
  verbs:
  - delete
  - get
  - list
  - watch
- apiGroups:
  - nave.dev
  resources:
  - syncsets
  verbs:
  - get
  - list
  - patch
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nave
  namespace: nave-system
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - create
- apiGroups:
  - ""
  resourceNames:
  - nave-identity
  resources:
  - configmaps
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resourceNames:
  - nave-gateway
  resources:
  - secrets
  verbs:
  - update
- apiGroups:
  - ""
  resourceNames:
  - nave
  resources:
  - serviceaccounts/token
  verbs:
  - create
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
  - get
  - list
  - update
  - watch
- apiGroups:
  - nave.dev
  resources:
  - inquiries
  verbs:
  - create
  - delete
  - get
  - list
  - watch
- apiGroups:
  - nave.dev
  resources:
  - inquiries/status
  verbs:
  - patch
