apiVersion: nave.dev/v1alpha1
kind: SpokeCluster
metadata:
  generation: 1
  labels: {env: prod, name: spoke-1}
  name: spoke-1
  uid: dc65a69c-3162-4fe4-a9b7-0b8c70270735
spec:
  kubeconfigRef: {key: value, name: spoke-1, namespace: nave-system}
  tokenRotation: {secretName: spoke-1-token, ttl: 720h0m0s}
  vars: {region: eu}
status:
  conditions:
  - {type: TokenRenewed, status: 'True', reason: Succeeded, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:02Z',
    message: 'the next renewal is at 2027-01-01T06:16:07Z'}
  - {type: Ready, status: 'True', reason: Succeeded, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:02Z',
    message: the cluster answers}
  expiry: {certificateAuthority: '2027-12-31T07:54:18Z', token: '2027-01-30T07:56:02Z'}
  id: 7e9d8f29-94e8-4576-ab1d-a0ceca45e000
  kubernetesVersion: v1.37.2
  observedGeneration: 1
---
apiVersion: nave.dev/v1alpha1
kind: SpokeCluster
metadata:
  generation: 1
  labels: {env: dev}
  name: spoke-2
  uid: 0f40018c-27f3-44cd-963b-3dbaaca1dbe5
spec:
  kubeconfigRef: {key: value, name: spoke-2, namespace: nave-system}
status:
  conditions:
  - {type: Ready, status: 'False', reason: SecretUnavailable, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:06Z',
    message: the Secret nave-system/spoke-2 does not exist}
  - {type: Stalled, status: 'True', reason: SecretUnavailable, observedGeneration: 1, lastTransitionTime: '2026-12-31T07:56:06Z',
    message: the Secret nave-system/spoke-2 does not exist}
  observedGeneration: 1
---
apiVersion: v1
kind: Secret
metadata:
  labels: {app.kubernetes.io/managed-by: nave-join, nave.dev/cluster: spoke-1}
  name: spoke-1
  namespace: nave-system
  uid: 1f9e9cca-1cbd-4c09-8fad-06e21ecb16a3
type: Opaque
stringData:
  value: |
    apiVersion: v1
    clusters:
    - cluster:
        certificate-authority-data: SPOKE_CA
        server: SPOKE_SERVER
      name: spoke-1
    contexts:
    - context:
        cluster: spoke-1
        user: spoke-1
      name: spoke-1
    current-context: spoke-1
    kind: Config
    users:
    - name: spoke-1
      user:
        token: the-token-from-join
---
apiVersion: v1
kind: Secret
metadata:
  labels: {app.kubernetes.io/managed-by: nave-join, nave.dev/cluster: spoke-1}
  name: spoke-1-token
  namespace: nave-system
  uid: 14fe4683-17e1-4b20-a8e2-8adf56a03708
type: Opaque
stringData: {cluster: spoke-1, origin: f0eaa157198868030c566a38fe7353f0278a3382e637108c10b23c779fd9a43b,
  renewAt: '2027-01-01T06:16:07Z', token: RENEWED_TOKEN, ttl: 720h0m0s}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels: {app.kubernetes.io/managed-by: nave-join, nave.dev/cluster: spoke-1}
  name: nave-token:spoke-1
  namespace: nave-system
  uid: 4d2999a0-b0c0-4a83-8c81-db645353f33e
rules:
- apiGroups: ['']
  resourceNames: [spoke-1-token]
  resources: [secrets]
  verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels: {app.kubernetes.io/managed-by: nave-join, nave.dev/cluster: spoke-1}
  name: nave-token:spoke-1
  namespace: nave-system
  uid: 3bc50b35-fd6e-4a04-a37b-7ce7fbff3d66
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: 'nave-token:spoke-1'}
subjects:
- {kind: ServiceAccount, name: nave, namespace: nave-system}
---
apiVersion: nave.dev/v1alpha1
kind: Tenant
metadata: {generation: 1, name: team-a, uid: 058ba248-71d5-46e8-8947-d8b2392a6aef}
spec:
  clusterSelector:
    matchLabels: {env: dev}
  serviceAccount: {name: deployer, namespace: team-a}
