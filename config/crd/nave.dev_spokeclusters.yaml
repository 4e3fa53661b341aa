---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: spokeclusters.nave.dev
spec:
  group: nave.dev
  names:
    categories:
    - nave
    kind: SpokeCluster
    listKind: SpokeClusterList
    plural: spokeclusters
    shortNames:
    - spoke
    singular: spokecluster
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.kubernetesVersion
      name: Version
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    - jsonPath: .metadata.labels.nave\.dev/shard
      name: Shard
      priority: 1
      type: string
    - jsonPath: .status.server
      name: Server
      priority: 1
      type: string
    - jsonPath: .status.expiry.token
      name: Token-Expires
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          SpokeCluster registers a cluster. Syncs select it by its labels. Deleting it
          leaves the cluster's workloads as they are.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: SpokeClusterSpec says how to reach a cluster.
            properties:
              agent:
                description: |-
                  Agent says that the cluster runs `nave agent`, which dials out to the hub's gateway. The hub holds no credential
                  for it. Write it as `agent: {}`; `nave join --agent` does so, and lets the agent in.
                type: object
              endpoint:
                description: Endpoint reaches the cluster with the controller's own
                  identity, in a cloud or on the hub. No credential is stored.
                properties:
                  caData:
                    description: |-
                      CAData holds the certificates that may sign the server's, as PEM or in base64 as a kubeconfig has them.
                      Without it, the public authorities count.
                    type: string
                  identity:
                    description: Identity says how the controller proves who it is.
                      The server is sent its tokens.
                    properties:
                      aws:
                        description: AWS is for EKS, with the controller's IAM role.
                        properties:
                          clusterName:
                            description: ClusterName is the cluster's name in EKS.
                            pattern: ^[0-9A-Za-z][A-Za-z0-9_-]{0,99}$
                            type: string
                          region:
                            description: Region is the cluster's region. Without it,
                              the controller's counts.
                            pattern: ^[a-z]+(-[a-z]+)+-\d+$
                            type: string
                          roleARN:
                            description: RoleARN is a role to assume first, such as
                              one in the cluster's account.
                            pattern: ^arn:aws[a-z-]*:iam::\d{12}:role/\S+$
                            type: string
                        required:
                        - clusterName
                        type: object
                      azure:
                        description: 'Azure is for AKS with Microsoft Entra ID, with
                          the controller''s Azure identity. Write it as `azure: {}`.'
                        type: object
                      gcp:
                        description: 'GCP is for GKE, with the controller''s Google
                          identity. Write it as `gcp: {}`.'
                        type: object
                      serviceAccountToken:
                        description: |-
                          ServiceAccountToken is for a cluster that trusts the hub's issuer. The token is the controller's own
                          ServiceAccount's, so its subject is `system:serviceaccount:nave-system:nave`.
                        properties:
                          audience:
                            description: |-
                              Audience defaults to the server's URL. Give each cluster its own, or one could use
                              its token on the others. An audience that the hub itself accepts is refused.
                            type: string
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: set exactly one of aws, gcp, azure and serviceAccountToken
                      rule: '[has(self.aws), has(self.gcp), has(self.azure), has(self.serviceAccountToken)].filter(set,
                        set).size() == 1'
                  server:
                    description: Server is the API server's URL.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be an https:// URL, without a user or a query
                      rule: self.matches('^https://[^/@?#\\s]+(/[^?#\\s]*)?$')
                required:
                - identity
                - server
                type: object
              kubeconfigRef:
                description: |-
                  KubeconfigRef names the cluster's kubeconfig, which may not name files.

                  Only its current context counts. `exec` needs `--allow-exec-plugin`, `proxy-url` needs
                  `--allow-kubeconfig-proxy`, and a server without verified TLS needs `--allow-insecure-kubeconfig`.
                  `auth-provider` is refused. An allowed plugin runs as the controller, with the kubeconfig's arguments and no
                  time limit. When the Secret changes, Nave uses it at once.

                  A cluster is known by the UID of its `kube-system` Namespace. Another cluster at the same address counts as a
                  rebuild: Nave fills it, and prunes nothing. Another cluster at another address is held until you accept it. If
                  two SpokeClusters lead to one cluster, the second takes over once the first is deleted.
                properties:
                  key:
                    default: value
                    description: Key holds the kubeconfig.
                    minLength: 1
                    type: string
                  name:
                    description: Name is the Secret's name.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                  namespace:
                    default: nave-system
                    description: Namespace is the Secret's namespace.
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              local:
                description: Local registers the hub itself, reached with the controller's
                  own credentials.
                type: boolean
              suspend:
                description: Suspend stops delivery, removal and drift repair on this
                  cluster.
                type: boolean
              tokenRotation:
                description: |-
                  TokenRotation renews the kubeconfig's token, which must be a ServiceAccount's.

                  The account needs `create` on its own `serviceaccounts/token`. The kubeconfig is never written, so it may come
                  from a secret store; the renewed token counts for as long as the kubeconfig holds the token that it descends
                  from. Back up both Secrets. A renewal interrupts no request.
                properties:
                  secretName:
                    description: |-
                      SecretName names the Secret, beside the kubeconfig's, that keeps the renewed
                      token. It must exist and serve nothing else, and the controller must be
                      allowed to patch it.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                  ttl:
                    default: 720h
                    description: |-
                      TTL is the life to ask for, and so about how long the hub may be off. The
                      cluster may grant less.
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration of at least 10m
                      rule: duration(self) >= duration('10m')
                required:
                - secretName
                type: object
              vars:
                additionalProperties:
                  type: string
                description: Vars are the values of ${cluster.vars.KEY}. They are
                  not secret.
                type: object
            type: object
            x-kubernetes-validations:
            - message: 'set exactly one of kubeconfigRef, local: true, endpoint and
                agent'
              rule: '[has(self.kubeconfigRef), has(self.local) && self.local, has(self.endpoint),
                has(self.agent)].filter(set, set).size() == 1'
            - message: tokenRotation needs kubeconfigRef, and a Secret other than
                the kubeconfig's
              rule: '!has(self.tokenRotation) || has(self.kubeconfigRef) && self.tokenRotation.secretName
                != self.kubeconfigRef.name'
          status:
            default:
              observedGeneration: -1
            description: SpokeClusterStatus says what the last probe found.
            properties:
              agent:
                description: Agent says how the cluster's agent stands, once one has
                  connected.
                properties:
                  connected:
                    description: Connected says that the gateway hears from the agent.
                    type: boolean
                  since:
                    description: Since is when the agent connected, or when it was
                      last heard.
                    format: date-time
                    type: string
                  version:
                    description: Version is the agent's.
                    type: string
                required:
                - connected
                - since
                type: object
              conditions:
                description: Conditions say how things stand, and why.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              expiry:
                description: Expiry says when the credentials in use run out.
                properties:
                  certificateAuthority:
                    description: CertificateAuthority is the end of the last of the
                      trusted authorities.
                    format: date-time
                    type: string
                  clientCertificate:
                    description: ClientCertificate is the end of the client certificate.
                    format: date-time
                    type: string
                  token:
                    description: Token is the end of the bearer token, if that is
                      a JWT.
                    format: date-time
                    type: string
                  tokenLife:
                    description: TokenLife is how long that token was granted for,
                      if it says so.
                    type: string
                type: object
              id:
                description: |-
                  ID is the UID of the cluster's kube-system namespace. Nave writes to no
                  cluster that has another.
                type: string
              kubernetesVersion:
                description: KubernetesVersion is the version of the cluster's API
                  server.
                type: string
              lastHandledReconcileAt:
                description: |-
                  LastHandledReconcileAt is the last value of the annotation
                  nave.dev/reconcile-requested-at that Nave has acted on.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              server:
                description: |-
                  Server is the address at which that cluster last answered, "local" or "agent". A
                  cluster with another ID counts as a rebuild only at this address.
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: 'the name must fit a label: 63 characters at most'
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
