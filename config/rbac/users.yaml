# Roles for people. None can write what only Nave should, and only nave-diff
# covers Bundles, which can hold Secrets.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nave-view
rules:
- apiGroups: [nave.dev]
  resources: [clusterimports, gitsources, interventions, notifiers, ocisources, spokeclusters, syncreleases, syncs, syncsets, synctargets, tenants]
  verbs: [get, list, watch]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [nave]
  verbs: [get]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterrolebindings]
  resourceNames: [nave]
  verbs: [get]
---
# Beside nave-view, it shows in `nave ui` the manifests, Events and logs of what a namespace's Syncs deliver.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nave-inspect
rules:
- apiGroups: [nave.dev]
  resources: [inspections]
  verbs: [get, create]
---
# Beside nave-view, it lets those who are on call approve, pause, resume and roll back, but change no Sync.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nave-intervene
rules:
- apiGroups: [nave.dev]
  resources: [interventions]
  verbs: [create, update, patch, delete]
---
# For `nave diff`. It shows the Secrets that Git holds in the clear, and those
# that charts generate, to whoever reads Bundles with other tools.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nave-diff
rules:
- apiGroups: [nave.dev]
  resources: [gitsources, interventions, ocisources, spokeclusters, syncreleases, syncs, syncsets, synctargets, tenants]
  verbs: [list]
- apiGroups: [nave.dev]
  resources: [bundles]
  verbs: [get]
---
# For those who run the fleet. With it they decide what every cluster runs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nave-edit
rules:
- apiGroups: [nave.dev]
  resources: [clusterimports, gitsources, interventions, notifiers, ocisources, spokeclusters, syncs, syncsets, tenants]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [nave.dev]
  resources: [inquiries]
  verbs: [get, create, delete]
- apiGroups: [nave.dev]
  resources: [inspections]
  verbs: [get, create]
- apiGroups: [nave.dev]
  resources: [syncreleases, synctargets]
  verbs: [get, list, watch]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [nave]
  verbs: [get]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterrolebindings]
  resourceNames: [nave]
  verbs: [get]
---
# Bind this with a RoleBinding in a tenant's namespace. In Nave's own, it gives
# the use of every cluster's credentials.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nave-tenant
rules:
- apiGroups: [nave.dev]
  resources: [gitsources, interventions, notifiers, ocisources, syncs, syncsets]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [nave.dev]
  resources: [inspections]
  verbs: [get, create]
- apiGroups: [nave.dev]
  resources: [syncreleases, synctargets]
  verbs: [get, list, watch]
---
# Bind this with a ClusterRoleBinding to let tenants see that the controller runs. It covers
# the controller's Lease, and the binding that says which namespace that is in.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nave-liveness
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [nave]
  verbs: [get]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterrolebindings]
  resourceNames: [nave]
  verbs: [get]
