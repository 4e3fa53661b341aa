apiVersion: v1
kind: ServiceAccount
metadata:
  name: nave-agent
  annotations:
    # An agent that pruned itself would cut its site off.
    nave.dev/prune: keep
---
# What the agent needs for itself, whichever ClusterRole it delivers with.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nave-agent
  annotations:
    nave.dev/prune: keep
rules:
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list, create, update, delete]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, create, update]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nave-agent
  annotations:
    nave.dev/prune: keep
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nave-agent
subjects:
- kind: ServiceAccount
  name: nave-agent
