---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: synctargets.nave.dev
spec:
  group: nave.dev
  names:
    categories:
    - nave
    kind: SyncTarget
    listKind: SyncTargetList
    plural: synctargets
    singular: synctarget
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.syncName
      name: Sync
      type: string
    - jsonPath: .spec.clusterName
      name: Cluster
      type: string
    - jsonPath: .spec.release
      name: Release
      priority: 1
      type: string
    - jsonPath: .spec.decision.wave
      name: Wave
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          SyncTarget is one Sync on one cluster. Only Nave writes it. Deleting it
          leaves the cluster as it is, and Nave makes a new one.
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
            description: |-
              SyncTargetSpec is the planner's order for one cluster. It names no commit,
              so a commit that does not concern the cluster leaves it alone.
            properties:
              approved:
                description: Approved is the ID of a hold that a person has lifted.
                type: string
              clusterName:
                description: ClusterName names the SpokeCluster.
                maxLength: 63
                type: string
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              content:
                description: Content is what the cluster is to have now. It is absent
                  until the cluster is given any.
                properties:
                  bundle:
                    description: Bundle names a Bundle in this namespace.
                    minLength: 1
                    type: string
                  createNamespace:
                    description: CreateNamespace names a Namespace to create if it
                      is missing.
                    type: string
                  decryption:
                    description: |-
                      Decryption decrypts SOPS files on their way to a cluster.

                      The Secret's entries are recognised by their content: age keys, Ed25519 or RSA SSH keys, and armored OpenPGP
                      keys, all without a passphrase. Key groups work; age plugins do not.

                      Key services are asked as the controller, and only for Syncs of Nave's own namespace, where this field may be
                      `{}`. Vault and OpenBao use `VAULT_ADDR` with `VAULT_TOKEN` or `~/.vault-token`. AWS, Google Cloud, Azure and
                      Huawei Cloud use their SDK's default credentials. Credentials in the Secret and `aws_profile` are not read.
                      Whoever can push can use any key that this identity may. A call has 20 seconds, and its answer is kept for an
                      hour. Vault and AWS KMS are tested against local stand-ins; the others have not been run.
                      Google Cloud also takes `GOOGLE_CREDENTIALS`.
                    properties:
                      secretRef:
                        description: SecretRef names a Secret with age, SSH or OpenPGP
                          private keys.
                        properties:
                          name:
                            description: Name is the object's name.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                    type: object
                  drift:
                    default: {}
                    description: |-
                      Drift governs changes that others make to delivered objects.

                      It is drift if anyone changes, removes or reorders what Git sets, or deletes the object, other than a finished
                      Job. It is also drift if kubectl adds something, such as a label or a sidecar; that means any field manager
                      whose name starts with `kubectl`. These are not drift:

                      - fields that a controller adds, defaults, and what the server or a webhook rewrites;
                      - keys that are added to a Secret, or to a ConfigMap that Git leaves empty;
                      - a finalizer, an owner, `replicas`, `volumeName`, `claimRef` or a protecting annotation that kubectl adds;
                      - a `caBundle` in a webhook configuration, CRD or APIService, and what AKS adds to a webhook's
                        `namespaceSelector`;
                      - `kubectl rollout restart`, and any change to `status`.

                      Ten repairs of one object, each within a minute of the last, make a fight. Nave then pauses before each repair
                      of that object, from a second up to five minutes, until a repair lasts.
                    properties:
                      ignore:
                        description: |-
                          Ignore names fields that Git sets on creation only.

                          After that, neither drift nor a commit changes them. In a path, write `/` within a key as `~1`; a list index
                          counts in the manifest.
                        items:
                          description: IgnoreRule leaves some fields of some objects
                            to other writers.
                          properties:
                            managers:
                              description: Managers are field managers, whose fields
                                are ignored too.
                              items:
                                maxLength: 128
                                minLength: 1
                                type: string
                              maxItems: 32
                              minItems: 1
                              type: array
                            paths:
                              description: Paths are JSON pointers, such as /spec/replicas.
                                A * stands for every key or item.
                              items:
                                pattern: ^/.+
                                type: string
                              minItems: 1
                              type: array
                            target:
                              description: Target selects the objects. Without it,
                                the rule holds for all.
                              properties:
                                annotationSelector:
                                  description: AnnotationSelector is a selector of
                                    the same syntax, for annotations.
                                  type: string
                                group:
                                  description: Group is a regular expression for the
                                    API group.
                                  type: string
                                kind:
                                  description: Kind is a regular expression for the
                                    kind.
                                  type: string
                                labelSelector:
                                  description: LabelSelector is a selector in kubectl's
                                    syntax.
                                  type: string
                                name:
                                  description: Name is a regular expression for the
                                    name.
                                  type: string
                                namespace:
                                  description: Namespace is a regular expression for
                                    the namespace.
                                  type: string
                                version:
                                  description: Version is a regular expression for
                                    the API version.
                                  type: string
                              type: object
                          type: object
                          x-kubernetes-validations:
                          - message: must have paths or managers
                            rule: has(self.paths) || has(self.managers)
                        type: array
                      interval:
                        default: 10m
                        description: |-
                          Interval is the time between checks for what a watch missed.

                          Nave then lists the metadata of each kind in use, once for all Syncs of the cluster. Where watching is
                          forbidden, this alone finds drift.
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration of at least 1s
                          rule: duration(self) >= duration('1s')
                      mode:
                        default: Correct
                        description: |-
                          Mode is Correct to repair drift as it happens, Report to name it and leave
                          it, or Disabled. In every mode, a manifest that changes is applied.
                        enum:
                        - Correct
                        - Report
                        - Disabled
                        type: string
                    type: object
                  health:
                    default: {}
                    description: Health governs when delivered objects count as healthy,
                      or as failed.
                    properties:
                      rules:
                        description: |-
                          Rules replace the built-in judgement of some kinds. The first match counts.

                          A rule's CEL expressions are tried in the order `inProgress`, `failed`, `current`; if none is true, the object
                          is in progress. They see it as `self`, and as `apiVersion`, `kind`, `metadata`, `spec`, `status` and `data`,
                          with optional types and the string extensions. An expression that reads a missing field, gives no bool or costs
                          more than 100,000 units leaves the object in progress, with the error, so guard with `has()` or `.?`. One that
                          does not compile stalls the Sync.
                        items:
                          description: |-
                            HealthRule judges a kind with CEL expressions, which are tried in the order
                            inProgress, failed, current. If none is true, the object is in progress. They
                            see the object as self, and as apiVersion, kind, metadata, spec, status and data.
                          properties:
                            apiVersion:
                              description: APIVersion narrows the rule to an API group.
                                The version in it is ignored.
                              maxLength: 317
                              type: string
                            current:
                              description: Current is true for a healthy object.
                              maxLength: 2048
                              minLength: 1
                              type: string
                            failed:
                              description: Failed is true for one that will not become
                                healthy by itself.
                              maxLength: 2048
                              type: string
                            inProgress:
                              description: InProgress is true for one that cannot
                                be judged yet.
                              maxLength: 2048
                              type: string
                            kind:
                              description: Kind is the kind to judge.
                              maxLength: 63
                              minLength: 1
                              type: string
                          required:
                          - current
                          - kind
                          type: object
                        maxItems: 32
                        type: array
                      timeout:
                        default: 5m
                        description: |-
                          Timeout is how long a cluster may take to become healthy, or to become so
                          again, before it counts as failed.

                          The clock starts when the cluster gets other objects or stops being healthy. It runs for all stages together and
                          while an apply is refused, survives a restart, and starts again after the cluster was unreachable or suspended.
                          A cluster also fails if its prune does not finish in that time, or if it keeps breaking for the timeout and its
                          wave's soak together. Nave goes on applying, and the failure ends when the objects become healthy.
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration of at least 1s
                          rule: duration(self) >= duration('1s')
                    type: object
                  plain:
                    description: Plain says that the Bundle was rendered without a
                      kustomization.
                    type: boolean
                  prune:
                    default: {}
                    description: Prune governs objects that leave Git.
                    properties:
                      allow:
                        description: 'Allow names kinds whose objects are not guarded,
                          as if each had nave.dev/prune: allow.'
                        items:
                          description: GroupKind names a kind.
                          properties:
                            group:
                              description: Group is the API group without a version,
                                and empty for the core group.
                              maxLength: 253
                              pattern: ^([a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$
                              type: string
                            kind:
                              description: Kind is the kind, such as PersistentVolumeClaim.
                              maxLength: 63
                              pattern: ^[A-Za-z][-A-Za-z0-9]*$
                              type: string
                          required:
                          - kind
                          type: object
                        maxItems: 100
                        type: array
                      enabled:
                        default: true
                        description: |-
                          Enabled deletes them. If false, they are orphaned, as are all objects when
                          the Sync is deleted or a cluster leaves its selector.
                        type: boolean
                      maxPercent:
                        default: 50
                        description: |-
                          MaxPercent holds a prune that would remove more than this share of the
                          objects, or of the workloads, of the last content delivered whole. An object
                          that is only renamed does not count.
                        format: int32
                        maximum: 100
                        minimum: 0
                        type: integer
                    type: object
                  secretValues:
                    description: SecretValues is a keyed digest of what helm.valuesFrom
                      gave when these objects were released.
                    type: string
                  vars:
                    additionalProperties:
                      type: string
                    description: Vars holds the values of the variables that the Bundle
                      uses, by full name.
                    type: object
                required:
                - bundle
                type: object
              decision:
                description: Decision says what the cluster should come to, and why
                  it has not.
                properties:
                  checks:
                    description: Checks says how the objects that the cluster has
                      been given have fared with its wave's checks.
                    properties:
                      checks:
                        description: Checks is a digest of those checks. Others are
                          made anew, unless these have passed.
                        type: string
                      failedAt:
                        description: FailedAt is when they failed.
                        format: date-time
                        pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                        type: string
                      outcome:
                        description: Outcome is Pending, Passed or Failed.
                        type: string
                      request:
                        description: Request is the Sync's reconcile annotation at
                          the last change of the outcome. Another lifts a failure.
                        type: string
                      results:
                        description: Results are the last measurements of those that
                          have passed, or the one that has failed.
                        items:
                          description: CheckResult is a measurement beside its limit.
                          properties:
                            cluster:
                              description: Cluster is the one that it was made for.
                                It is empty for a check of the whole wave.
                              type: string
                            limit:
                              description: Limit says what holds, such as "at most
                                0.01".
                              type: string
                            message:
                              description: Message says why there is no value, or
                                names the series that has it.
                              type: string
                            name:
                              description: Name is the check's.
                              type: string
                            value:
                              description: Value is what was measured, such as 0.004
                                or HTTP 200.
                              type: string
                            verdict:
                              description: Verdict is Holds, Misses, or Unknown if
                                there is no value.
                              type: string
                          required:
                          - limit
                          - name
                          - verdict
                          type: object
                        maxItems: 10
                        type: array
                        x-kubernetes-list-type: atomic
                    required:
                    - checks
                    - outcome
                    type: object
                  history:
                    description: |-
                      History says what the releases give this cluster, the oldest first. An entry
                      holds until the next, so a release that leaves the cluster alone has none.
                    items:
                      description: ReleasedObjects is what a release gives a cluster.
                      properties:
                        objects:
                          description: Objects is absent if it gives the cluster nothing.
                          properties:
                            bundle:
                              description: Bundle names a Bundle in this namespace.
                              minLength: 1
                              type: string
                            createNamespace:
                              description: CreateNamespace names a Namespace to create
                                if it is missing.
                              type: string
                            plain:
                              description: Plain says that the Bundle was rendered
                                without a kustomization.
                              type: boolean
                            secretValues:
                              description: SecretValues is a keyed digest of what
                                helm.valuesFrom gave when these objects were released.
                              type: string
                            vars:
                              additionalProperties:
                                type: string
                              description: Vars holds the values of the variables
                                that the Bundle uses, by full name.
                              type: object
                          required:
                          - bundle
                          type: object
                        release:
                          description: Release is its number.
                          format: int64
                          type: integer
                      required:
                      - release
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  message:
                    description: Message goes with the reason.
                    type: string
                  reason:
                    description: |-
                      Reason says why the cluster has not been given those objects, why they could
                      not be worked out, or that they have not passed their checks. The Ready condition repeats it.
                    type: string
                  release:
                    description: Release names the SyncRelease with which the objects
                      came that the cluster should have in the end.
                    type: string
                  rollbackTo:
                    description: RollbackTo names the SyncRelease to which a rollback
                      would return the cluster from those objects.
                    type: string
                  wave:
                    description: Wave names the cluster's wave, if the Sync has a
                      rollout.
                    type: string
                type: object
              deferPrune:
                description: |-
                  DeferPrune, if set, says what deletions wait for. Unlike a hold, that takes
                  a moment and needs no approval.
                type: string
              handover:
                description: |-
                  Handover lists objects that this Sync no longer wants and another Sync
                  does. They are left to it, never deleted.
                items:
                  description: |-
                    ObjectRef identifies an object on a spoke. It has no version, because an
                    object stays the same when its manifest moves to another.
                  properties:
                    group:
                      description: Group is the API group, empty for the core group.
                      type: string
                    kind:
                      description: Kind is the object's kind.
                      type: string
                    name:
                      description: Name is the object's name.
                      type: string
                    namespace:
                      description: Namespace is empty for a cluster-scoped object.
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                type: array
              heldBack:
                description: |-
                  HeldBack is the number of the newest release that a rollback has held back from an agent's
                  cluster. The cluster does not catch up with that one or an earlier one.
                format: int64
                type: integer
              holdPrune:
                description: HoldPrune, if set, says why deletions must wait for approval.
                type: string
              keep:
                description: |-
                  Keep lists objects that this Sync no longer wants and whose last manifest
                  was marked to be kept, in a commit that the cluster may never have had.
                  They are orphaned, never deleted.
                items:
                  description: |-
                    ObjectRef identifies an object on a spoke. It has no version, because an
                    object stays the same when its manifest moves to another.
                  properties:
                    group:
                      description: Group is the API group, empty for the core group.
                      type: string
                    kind:
                      description: Kind is the object's kind.
                      type: string
                    name:
                      description: Name is the object's name.
                      type: string
                    namespace:
                      description: Namespace is empty for a cluster-scoped object.
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                type: array
              lastHealthy:
                description: |-
                  LastHealthy is what the cluster had before, when it was last healthy. A
                  rollback returns to it.
                properties:
                  bundle:
                    description: Bundle names a Bundle in this namespace.
                    minLength: 1
                    type: string
                  createNamespace:
                    description: CreateNamespace names a Namespace to create if it
                      is missing.
                    type: string
                  plain:
                    description: Plain says that the Bundle was rendered without a
                      kustomization.
                    type: boolean
                  release:
                    description: Release names the SyncRelease that it came with,
                      which may be gone.
                    type: string
                  secretValues:
                    description: SecretValues is a keyed digest of what helm.valuesFrom
                      gave when these objects were released.
                    type: string
                  vars:
                    additionalProperties:
                      type: string
                    description: Vars holds the values of the variables that the Bundle
                      uses, by full name.
                    type: object
                required:
                - bundle
                type: object
              leaving:
                description: Leaving is set once the cluster is no longer selected,
                  or the Sync is deleted.
                properties:
                  cause:
                    description: Cause says why it is held.
                    type: string
                  disposable:
                    description: Disposable says that all which the Sync has created
                      goes, guarded or not.
                    type: boolean
                  hold:
                    description: |-
                      Hold, if set, is the ID of the hold that keeps the cluster from being emptied.
                      Approving this ID orphans guarded objects; approving that of status.hold,
                      which lists them, deletes them too.
                    type: string
                  since:
                    description: Since is when the cluster left the selector.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  skipHooks:
                    description: SkipHooks says that the delete hooks of charts do
                      not run.
                    type: boolean
                  syncDeleted:
                    description: SyncDeleted says that it is the Sync that goes.
                    type: boolean
                required:
                - since
                type: object
              notAfter:
                description: |-
                  NotAfter is when an agent's order lapses, unless the agent has begun it: at the end of the window in which
                  it was given, or once a later release has come while the agent is away. It then passes the gates anew.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              objectsGeneration:
                description: |-
                  ObjectsGeneration is the generation in which the wanted objects last changed.
                  Unlike metadata.generation, a pause or an approval does not raise it.
                format: int64
                type: integer
              origin:
                description: |-
                  Origin is a digest of the source, path and target namespace of those objects.
                  While it stays the same, a new object can count as the successor of an old one.
                type: string
              preview:
                description: |-
                  Preview names an Intervention that asks what emptying the cluster would delete.
                  The answer is status.hold, and prunes wait meanwhile.
                type: string
              release:
                description: Release names the SyncRelease with which the content's
                  objects first came.
                type: string
              remove:
                description: Remove is the order to delete or orphan the delivered
                  objects.
                enum:
                - Delete
                - Orphan
                type: string
              revertsAfter:
                description: |-
                  RevertsAfter counts while RollingBack is set. What releases with a higher number
                  created is deleted without regard to health or prune.maxPercent.
                format: int64
                type: integer
              rollingBack:
                description: RollingBack has the content applied once, even if the
                  cluster is suspended.
                type: boolean
              skipped:
                description: |-
                  Skipped lists the commits that have yet to be searched for such marks. The
                  prune is deferred or held until none is left.
                items:
                  description: |-
                    SkippedCommits are commits that a cluster never had, and that may hold the
                    last manifests of objects that are to be deleted there.
                  properties:
                    after:
                      description: After, if set, is the commit at which the search
                        ends.
                      type: string
                    failure:
                      description: Failure says why the last search did not come to
                        an end.
                      type: string
                    objects:
                      description: Objects are the objects to look for.
                      items:
                        description: |-
                          ObjectRef identifies an object on a spoke. It has no version, because an
                          object stays the same when its manifest moves to another.
                        properties:
                          group:
                            description: Group is the API group, empty for the core
                              group.
                            type: string
                          kind:
                            description: Kind is the object's kind.
                            type: string
                          name:
                            description: Name is the object's name.
                            type: string
                          namespace:
                            description: Namespace is empty for a cluster-scoped object.
                            type: string
                        required:
                        - kind
                        - name
                        type: object
                      type: array
                    release:
                      description: Release is the number of the SyncRelease whose
                        template they are rendered with.
                      format: int64
                      type: integer
                    revision:
                      description: Revision is the newest of them. The others are
                        its first parents.
                      type: string
                    unseen:
                      description: |-
                        Unseen says that Nave has rendered no commit between the two. Otherwise only
                        those count as skipped that it takes to find the objects.
                      type: boolean
                  required:
                  - objects
                  - revision
                  type: object
                type: array
              soak:
                description: Soak asks the deliverer to confirm, at its end, that
                  the objects have stayed healthy.
                type: string
                x-kubernetes-validations:
                - message: must be a duration, and not negative
                  rule: duration(self) >= duration('0s')
              suspended:
                description: Suspended, if set, says why nothing may be written to
                  the cluster.
                type: string
              syncName:
                description: SyncName names the Sync.
                maxLength: 63
                type: string
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
            required:
            - clusterName
            - syncName
            type: object
          status:
            default:
              observedGeneration: -1
            description: SyncTargetStatus says how one cluster stands. Its lists are
              capped.
            properties:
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
              conflictsWith:
                description: |-
                  ConflictsWith names the first Syncs, as NAMESPACE/NAME, that own wanted objects.
                  It is set only if nothing else has failed.
                items:
                  type: string
                maxItems: 10
                type: array
              content:
                description: Content is a digest of the content that the last pass
                  worked on.
                type: string
              drift:
                description: Drift is the drift that stands, then the latest that
                  was repaired.
                items:
                  description: |-
                    Drift is a change that somebody made to a delivered object. It holds paths,
                    never values.
                  properties:
                    deleted:
                      description: Deleted says that the object was gone.
                      type: boolean
                    fields:
                      description: Fields are the first fields that differed.
                      items:
                        description: DriftedField is a field that differed from Git.
                        properties:
                          manager:
                            description: |-
                              Manager is the field manager that set it. Kubernetes keeps none for a
                              field that was removed.
                            type: string
                          path:
                            description: Path is the field, such as .spec.replicas.
                            type: string
                        required:
                        - path
                        type: object
                      maxItems: 10
                      type: array
                    object:
                      description: Object is the object that changed.
                      properties:
                        group:
                          description: Group is the API group, empty for the core
                            group.
                          type: string
                        kind:
                          description: Kind is the object's kind.
                          type: string
                        name:
                          description: Name is the object's name.
                          type: string
                        namespace:
                          description: Namespace is empty for a cluster-scoped object.
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    repaired:
                      description: Repaired says that the change was undone.
                      type: boolean
                    time:
                      description: Time is when Nave saw the change.
                      format: date-time
                      type: string
                  required:
                  - object
                  - time
                  type: object
                maxItems: 10
                type: array
              errors:
                description: Errors are the first objects that could not be applied
                  or pruned.
                items:
                  description: ObjectMessage says something about one object.
                  properties:
                    message:
                      description: Message names the cause.
                      type: string
                    object:
                      description: Object is the object.
                      properties:
                        group:
                          description: Group is the API group, empty for the core
                            group.
                          type: string
                        kind:
                          description: Kind is the object's kind.
                          type: string
                        name:
                          description: Name is the object's name.
                          type: string
                        namespace:
                          description: Namespace is empty for a cluster-scoped object.
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                  required:
                  - message
                  - object
                  type: object
                maxItems: 10
                type: array
              health:
                description: Health is how the content's objects have fared on the
                  cluster.
                properties:
                  failedSince:
                    description: |-
                      FailedSince is set while one has failed, is invalid or has timed out. It
                      stays while the cluster is not looked at.
                    format: date-time
                    type: string
                  failure:
                    description: Failure names the object that failed, and its own
                      reason.
                    type: string
                  healthySince:
                    description: HealthySince is set while they are known to be applied
                      and healthy.
                    format: date-time
                    type: string
                  inherited:
                    description: Inherited are those that have been unhealthy since
                      before these objects came, and did not change with them.
                    items:
                      description: |-
                        ObjectRef identifies an object on a spoke. It has no version, because an
                        object stays the same when its manifest moves to another.
                      properties:
                        group:
                          description: Group is the API group, empty for the core
                            group.
                          type: string
                        kind:
                          description: Kind is the object's kind.
                          type: string
                        name:
                          description: Name is the object's name.
                          type: string
                        namespace:
                          description: Namespace is empty for a cluster-scoped object.
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    maxItems: 10
                    type: array
                  longestHealthy:
                    description: LongestHealthy is the longest earlier stretch of
                      that.
                    type: string
                  objects:
                    description: Objects is a digest of the objects that it speaks
                      of.
                    type: string
                  overdue:
                    description: Overdue says that they have failed by taking too
                      long over that. Only a whole soak mends it.
                    type: boolean
                  provingSince:
                    description: ProvingSince is set until they have been healthy
                      for their soak, while they are looked at and nothing is held.
                    format: date-time
                    type: string
                  soaked:
                    description: Soaked is the longest soak that has been confirmed.
                    type: string
                  unhealthySince:
                    description: UnhealthySince is set while some are known not to
                      be.
                    format: date-time
                    type: string
                  update:
                    description: |-
                      Update says that they replaced others while this record was kept. It is
                      false for a cluster's first, and after a restore.
                    type: boolean
                required:
                - objects
                type: object
              hold:
                description: Hold is the deletion that waits for a person.
                properties:
                  cause:
                    description: Cause says why the deletion waits.
                    type: string
                  count:
                    description: Count is the number of objects.
                    format: int32
                    type: integer
                  dependentCount:
                    description: DependentCount is the number of other objects that
                      the cluster would delete with them.
                    format: int32
                    type: integer
                  dependents:
                    description: Dependents are the first of those, claims coming
                      first.
                    items:
                      description: Dependent is an object that the cluster deletes
                        along with another.
                      properties:
                        object:
                          description: Object is the dependent.
                          properties:
                            group:
                              description: Group is the API group, empty for the core
                                group.
                              type: string
                            kind:
                              description: Kind is the object's kind.
                              type: string
                            name:
                              description: Name is the object's name.
                              type: string
                            namespace:
                              description: Namespace is empty for a cluster-scoped
                                object.
                              type: string
                          required:
                          - kind
                          - name
                          type: object
                        of:
                          description: Of is its owner, however many others lie between,
                            or its Namespace or CRD.
                          properties:
                            group:
                              description: Group is the API group, empty for the core
                                group.
                              type: string
                            kind:
                              description: Kind is the object's kind.
                              type: string
                            name:
                              description: Name is the object's name.
                              type: string
                            namespace:
                              description: Namespace is empty for a cluster-scoped
                                object.
                              type: string
                          required:
                          - kind
                          - name
                          type: object
                      required:
                      - object
                      - of
                      type: object
                    maxItems: 100
                    type: array
                  guarded:
                    description: Guarded says, of those that Git could not give back,
                      why that is.
                    items:
                      description: ObjectMessage says something about one object.
                      properties:
                        message:
                          description: Message names the cause.
                          type: string
                        object:
                          description: Object is the object.
                          properties:
                            group:
                              description: Group is the API group, empty for the core
                                group.
                              type: string
                            kind:
                              description: Kind is the object's kind.
                              type: string
                            name:
                              description: Name is the object's name.
                              type: string
                            namespace:
                              description: Namespace is empty for a cluster-scoped
                                object.
                              type: string
                          required:
                          - kind
                          - name
                          type: object
                      required:
                      - message
                      - object
                      type: object
                    maxItems: 100
                    type: array
                  hooks:
                    description: Hooks are the first of the charts' delete hooks,
                      which an emptying runs.
                    items:
                      description: |-
                        ObjectRef identifies an object on a spoke. It has no version, because an
                        object stays the same when its manifest moves to another.
                      properties:
                        group:
                          description: Group is the API group, empty for the core
                            group.
                          type: string
                        kind:
                          description: Kind is the object's kind.
                          type: string
                        name:
                          description: Name is the object's name.
                          type: string
                        namespace:
                          description: Namespace is empty for a cluster-scoped object.
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    maxItems: 100
                    type: array
                  id:
                    description: ID stands for exactly these objects and the data
                      that goes with them, and changes when they do.
                    type: string
                  objects:
                    description: Objects are the first of them, those whose deletion
                      loses most coming first.
                    items:
                      description: |-
                        ObjectRef identifies an object on a spoke. It has no version, because an
                        object stays the same when its manifest moves to another.
                      properties:
                        group:
                          description: Group is the API group, empty for the core
                            group.
                          type: string
                        kind:
                          description: Kind is the object's kind.
                          type: string
                        name:
                          description: Name is the object's name.
                          type: string
                        namespace:
                          description: Namespace is empty for a cluster-scoped object.
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    maxItems: 100
                    type: array
                  scope:
                    description: |-
                      Scope is Guarded for the guarded objects of a prune, Prune for a whole one,
                      Recreation for objects that would be replaced, ScaleDown for the claims of a
                      StatefulSet's replicas, or Emptying for all that the Sync has.
                    enum:
                    - Guarded
                    - Prune
                    - Recreation
                    - ScaleDown
                    - Emptying
                    type: string
                required:
                - cause
                - count
                - id
                type: object
              inventory:
                description: Inventory lists the first 2,000 of those objects, by
                  their health. Those that are not healthy come first.
                items:
                  description: ObjectGroup lists objects of one kind, namespace and
                    health.
                  properties:
                    group:
                      description: Group is the API group, and empty for the core
                        group.
                      type: string
                    health:
                      description: Health is Healthy, Progressing, Pending or Failed.
                      type: string
                    kind:
                      description: Kind is their kind.
                      type: string
                    names:
                      description: Names are sorted.
                      items:
                        type: string
                      type: array
                    namespace:
                      description: Namespace is empty for a cluster-scoped kind.
                      type: string
                  required:
                  - health
                  - kind
                  - names
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              lapsed:
                description: Lapsed is the spec.notAfter of the last order that has
                  lapsed.
                format: date-time
                type: string
              lastHandledReconcileAt:
                description: |-
                  LastHandledReconcileAt is the last value of the annotation
                  nave.dev/reconcile-requested-at that Nave has acted on.
                type: string
              objects:
                description: Objects counts the objects of the content.
                format: int32
                type: integer
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              offered:
                description: Offered counts the objects that wait for another Sync
                  to take them.
                format: int32
                type: integer
              otherHub:
                description: |-
                  OtherHub is the identity of the hub that has this Sync's inventory on the
                  cluster, if that is not this hub.
                type: string
              protected:
                description: |-
                  Protected are the first objects that a mark keeps Nave from writing, or on
                  which somebody has set a mark without Git.
                items:
                  description: ObjectMessage says something about one object.
                  properties:
                    message:
                      description: Message names the cause.
                      type: string
                    object:
                      description: Object is the object.
                      properties:
                        group:
                          description: Group is the API group, empty for the core
                            group.
                          type: string
                        kind:
                          description: Kind is the object's kind.
                          type: string
                        name:
                          description: Name is the object's name.
                          type: string
                        namespace:
                          description: Namespace is empty for a cluster-scoped object.
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                  required:
                  - message
                  - object
                  type: object
                maxItems: 10
                type: array
              stale:
                description: Stale lists the first objects that the order would prune,
                  while it awaits confirmation or its prune is deferred.
                items:
                  description: |-
                    ObjectRef identifies an object on a spoke. It has no version, because an
                    object stays the same when its manifest moves to another.
                  properties:
                    group:
                      description: Group is the API group, empty for the core group.
                      type: string
                    kind:
                      description: Kind is the object's kind.
                      type: string
                    name:
                      description: Name is the object's name.
                      type: string
                    namespace:
                      description: Namespace is empty for a cluster-scoped object.
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                maxItems: 1000
                type: array
              terminating:
                description: Terminating counts the objects whose deletion waits for
                  a finalizer.
                format: int32
                type: integer
              unhealthy:
                description: Unhealthy are the first objects that are not healthy.
                items:
                  description: ObjectMessage says something about one object.
                  properties:
                    message:
                      description: Message names the cause.
                      type: string
                    object:
                      description: Object is the object.
                      properties:
                        group:
                          description: Group is the API group, empty for the core
                            group.
                          type: string
                        kind:
                          description: Kind is the object's kind.
                          type: string
                        name:
                          description: Name is the object's name.
                          type: string
                        namespace:
                          description: Namespace is empty for a cluster-scoped object.
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                  required:
                  - message
                  - object
                  type: object
                maxItems: 10
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
