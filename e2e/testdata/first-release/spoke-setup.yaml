apiVersion: v1
kind: Namespace
metadata:
  labels: {kubernetes.io/metadata.name: blog}
  name: blog
  uid: 231fb638-aa09-43f1-ae79-11beab4a7143
spec:
  finalizers: [kubernetes]
---
apiVersion: v1
kind: Namespace
metadata:
  labels: {kubernetes.io/metadata.name: cart}
  name: cart
  uid: 78e65de0-8143-4184-9e59-1cda43522877
spec:
  finalizers: [kubernetes]
---
apiVersion: v1
kind: Namespace
metadata:
  labels: {kubernetes.io/metadata.name: db}
  name: db
  uid: c8ecd49d-91c1-42c8-be56-1819693e0a7f
spec:
  finalizers: [kubernetes]
---
apiVersion: v1
kind: Namespace
metadata:
  labels: {kubernetes.io/metadata.name: edge}
  name: edge
  uid: dbe18dbd-6c42-4061-98c4-d59f4b0f945d
spec:
  finalizers: [kubernetes]
---
apiVersion: v1
kind: Namespace
metadata:
  labels: {kubernetes.io/metadata.name: kube-system}
  name: kube-system
  uid: 7e9d8f29-94e8-4576-ab1d-a0ceca45e000
spec:
  finalizers: [kubernetes]
---
apiVersion: v1
kind: Namespace
metadata:
  labels: {kubernetes.io/metadata.name: login}
  name: login
  uid: 6b7f2f43-d02f-448e-90c2-24d7b715e81c
spec:
  finalizers: [kubernetes]
---
apiVersion: v1
kind: Namespace
metadata:
  labels: {kubernetes.io/metadata.name: nave-system}
  name: nave-system
  uid: 13174c87-9c60-4d31-8c87-263513e5a282
spec:
  finalizers: [kubernetes]
---
apiVersion: v1
kind: Namespace
metadata:
  labels: {kubernetes.io/metadata.name: reports}
  name: reports
  uid: 2dd85112-027e-461b-baad-d15fdde38e67
spec:
  finalizers: [kubernetes]
---
apiVersion: v1
kind: Namespace
metadata:
  labels: {kubernetes.io/metadata.name: shop}
  name: shop
  uid: 0ac71cf4-f784-4273-b08c-d1ad7dfaff23
spec:
  finalizers: [kubernetes]
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels: {app.kubernetes.io/managed-by: nave-join}
  name: nave-spoke
  namespace: nave-system
  uid: 31499a73-e025-4c5e-bed2-e52e06b1ae0a
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels: {app.kubernetes.io/managed-by: nave-join}
  name: nave-spoke-token
  namespace: nave-system
  uid: 0cdf594a-2e38-4801-ac40-36afaa4db40c
rules:
- apiGroups: ['']
  resourceNames: [nave-spoke]
  resources: [serviceaccounts/token]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels: {app.kubernetes.io/managed-by: nave-join}
  name: nave-spoke-token
  namespace: nave-system
  uid: dab15ef1-242c-49e2-a791-c358cd69503b
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nave-spoke-token}
subjects:
- {kind: ServiceAccount, name: nave-spoke, namespace: nave-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels: {app.kubernetes.io/managed-by: nave-join}
  name: nave-spoke:cluster-admin
  uid: c66fbe0b-1ac0-4e6f-adb9-feb114b04b4d
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects:
- {kind: ServiceAccount, name: nave-spoke, namespace: nave-system}
