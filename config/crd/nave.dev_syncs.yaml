---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: syncs.nave.dev
spec:
  group: nave.dev
  names:
    categories:
    - nave
    kind: Sync
    listKind: SyncList
    plural: syncs
    singular: sync
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.clusters.total
      name: Clusters
      type: integer
    - jsonPath: .status.clusters.synced
      name: Synced
      type: integer
    - jsonPath: .status.clusters.healthy
      name: Healthy
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    - jsonPath: .status.revision
      name: Revision
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Sync delivers a folder of a source, or a chart, to the clusters
          that it selects.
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
            description: SyncSpec says what goes where.
            properties:
              clusterSelector:
                description: ClusterSelector selects SpokeClusters by label. {} selects
                  all.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              components:
                description: |-
                  Components are folders with a kustomize Component, relative to the path. They are applied as if the
                  kustomization there listed them last, and also to a chart or to plain manifests. They may hold variables.
                items:
                  maxLength: 1024
                  minLength: 1
                  type: string
                maxItems: 64
                type: array
              createNamespace:
                description: |-
                  CreateNamespace creates targetNamespace or defaultNamespace where it is missing. Nave neither
                  owns nor deletes that Namespace, unless the Sync is disposable.
                type: boolean
              credentials:
                description: |-
                  Credentials open the remote bases, files and charts that the render refers to.

                  An address gets the longest entry that has its scheme, host and port and whole segments of its path.
                  `git@host:path` is matched as `ssh://host/path`. The Secrets are in the Sync's namespace, and the GitSource's
                  own is not used unless it is named here. Credentials follow no redirect to another server, but a registry's
                  login goes to the token service that the registry names. For a registry without TLS, set the key `plainHTTP` to
                  "true". Nave runs no credential helper.
                items:
                  description: RemoteCredentials name the Secret for the addresses
                    under a URL.
                  properties:
                    secretRef:
                      description: SecretRef names a Secret with the keys that a GitSource's
                        has, or with .dockerconfigjson.
                      properties:
                        name:
                          description: Name is the object's name.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                    url:
                      description: |-
                        URL is a scheme, a host and optionally the start of a path, such as
                        oci://registry.example.com/charts. The longest match counts.
                      maxLength: 2048
                      pattern: ^(https?|ssh|oci)://[^\s/]+(/\S*)?$
                      type: string
                  required:
                  - secretRef
                  - url
                  type: object
                maxItems: 32
                type: array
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
              defaultNamespace:
                description: |-
                  DefaultNamespace is for the objects that name no namespace, and leaves the others as they are. For a chart it
                  is the release's, as targetNamespace is. It may hold variables.
                maxLength: 253
                minLength: 1
                type: string
              deletionPolicy:
                default: Delete
                description: |-
                  DeletionPolicy says what happens to the delivered objects when this Sync
                  is deleted or a cluster leaves its selector. Delete waits for an approval,
                  and Orphan never does.
                enum:
                - Delete
                - Orphan
                type: string
              dependsOn:
                description: |-
                  DependsOn names Syncs that must be ready on a cluster before it is given
                  new content. Objects are removed in the reverse order.

                  A dependency must be Synced and Healthy on that cluster with its newest content: that of the same commit, if both Syncs share
                  a source. One that was rolled back and is healthy counts, as does one that lacks only objects which move to
                  it. Drift repair and rollbacks do not wait.

                  A Sync's objects stay on a cluster until those of its dependants have gone, unless it orphans them or the Syncs
                  form a cycle. For a tenant's Sync that is leaving too, it waits ten minutes at most.
                items:
                  description: Dependency names a Sync.
                  properties:
                    name:
                      description: Name is the Sync's name.
                      maxLength: 63
                      minLength: 1
                      type: string
                    namespace:
                      description: Namespace may name Nave's own. Without it, the
                        Sync is in this one.
                      maxLength: 63
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 20
                type: array
              disposable:
                description: |-
                  Disposable lets the Sync's deletion remove, unasked, all that it has created: claims too, and the Namespace
                  of createNamespace. What it has adopted stays, as does a keep. The Syncs of pull requests have it.
                type: boolean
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
                      description: IgnoreRule leaves some fields of some objects to
                        other writers.
                      properties:
                        managers:
                          description: Managers are field managers, whose fields are
                            ignored too.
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
                          description: Target selects the objects. Without it, the
                            rule holds for all.
                          properties:
                            annotationSelector:
                              description: AnnotationSelector is a selector of the
                                same syntax, for annotations.
                              type: string
                            group:
                              description: Group is a regular expression for the API
                                group.
                              type: string
                            kind:
                              description: Kind is a regular expression for the kind.
                              type: string
                            labelSelector:
                              description: LabelSelector is a selector in kubectl's
                                syntax.
                              type: string
                            name:
                              description: Name is a regular expression for the name.
                              type: string
                            namespace:
                              description: Namespace is a regular expression for the
                                namespace.
                              type: string
                            version:
                              description: Version is a regular expression for the
                                API version.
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
              exclude:
                description: |-
                  Exclude holds globs of files to leave out of a folder of plain manifests.

                  A glob without a slash matches that name at any depth, as `*.values.yaml` does. One with a slash is relative to
                  the path, as in `ci/**` or `./notes.yaml`. It is an error beside a kustomization or a chart.
                items:
                  type: string
                type: array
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
                          description: InProgress is true for one that cannot be judged
                            yet.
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
              helm:
                description: Helm configures the chart at the path, or names one in
                  a chart repository.
                properties:
                  adoptedVersion:
                    description: |-
                      AdoptedVersion is what templates see as .Chart.Version for as long as the chart's own differs from it only in
                      build metadata. Flux adds such, as in 1.4.0+0f3a9c1d2b4e, and Pods that bear it would otherwise be replaced.
                    maxLength: 128
                    type: string
                  apiVersions:
                    description: APIVersions count as served whatever the cluster
                      says, such as monitoring.coreos.com/v1.
                    items:
                      maxLength: 512
                      minLength: 1
                      type: string
                    maxItems: 256
                    type: array
                  chart:
                    description: Chart names a chart in a chart repository. The path
                      then only anchors valuesFiles.
                    properties:
                      cloudIdentity:
                        description: CloudIdentity is as in an OCISource. An override
                          that gives another url does not inherit it.
                        enum:
                        - aws
                        - gcp
                        - azure
                        type: string
                      digest:
                        description: |-
                          Digest is that of the chart's archive, or of its manifest in a registry. It takes the place of the
                          digest in the repository's index. An override that gives another url, name or version does not inherit it.
                        pattern: ^sha256:[0-9a-f]{64}$
                        type: string
                      interval:
                        description: Interval is the time between looks at a range,
                          and between checks of a signature. Without it, that is 10m.
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration of at least 1s
                          rule: duration(self) >= duration('1s')
                      name:
                        description: Name is the chart's name.
                        maxLength: 253
                        minLength: 1
                        type: string
                      secretRef:
                        description: |-
                          SecretRef names a Secret with credentials for the repository. An override
                          that gives another url does not inherit it.
                        properties:
                          name:
                            description: Name is the object's name.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                      url:
                        description: 'URL is the repository: an https, http or oci
                          address.'
                        maxLength: 1024
                        type: string
                        x-kubernetes-validations:
                        - message: must be an https://, http:// or oci:// address
                          rule: self.startsWith('${') || self.matches('^(https?|oci)://[^\\s/]')
                        - message: must not hold a user or a password; put them in
                            the Secret that secretRef names
                          rule: '!self.matches(''://[^/]*@'')'
                      verify:
                        description: Verify renders only a chart that cosign has signed,
                          which must be in a registry. Overrides inherit it.
                        properties:
                          secretRef:
                            description: |-
                              SecretRef names a Secret whose values are public keys in PEM, such as cosign.pub.

                              A signature by any of them will do, in the form of cosign 2 or 3. It must be in the artifact's own repository.
                              No transparency log is asked, and an attestation does not count. A signature covers the digest and not the
                              tag, so whoever can push can point a tag at any artifact that a trusted key has signed.
                            properties:
                              name:
                                description: Name is the object's name.
                                maxLength: 253
                                minLength: 1
                                type: string
                            required:
                            - name
                            type: object
                        required:
                        - secretRef
                        type: object
                      version:
                        description: |-
                          Version is exact, or a range such as 1.x. The highest version in a range is chosen once for all clusters,
                          and another one makes a release that goes through the waves. Pre-releases count only if the range names one.
                        maxLength: 128
                        minLength: 1
                        type: string
                    type: object
                  ignoreMissingValuesFiles:
                    description: IgnoreMissingValuesFiles skips those of valuesFiles
                      that the repository lacks.
                    type: boolean
                  releaseName:
                    description: ReleaseName is what templates see as .Release.Name.
                      Without it, that is the Sync's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                  values:
                    description: Values win over those in files. They are not secret.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  valuesFiles:
                    description: ValuesFiles are files of the repository, relative
                      to the path. Later ones win.
                    items:
                      maxLength: 1024
                      minLength: 1
                      type: string
                    maxItems: 64
                    type: array
                  valuesFrom:
                    description: |-
                      ValuesFrom are values in Secrets of the Sync's namespace. They win over those in files, and later ones win.
                      A change to one makes a release.

                      They are resolved in memory, and appear in no Bundle, status, Event, log or diff, unless the chart makes an
                      object's name of one. A value at a `targetPath` stays text, unless it spells a boolean or an integer and
                      replaces one. A release holds only their keyed digest, so a rollback uses the Secrets' present values.
                    items:
                      description: ValuesReference names values in a Secret.
                      properties:
                        kind:
                          description: Kind can only be Secret.
                          enum:
                          - Secret
                          type: string
                        name:
                          description: Name is the Secret's name.
                          maxLength: 253
                          minLength: 1
                          type: string
                        optional:
                          description: Optional skips the entry while the Secret or
                            its key is missing.
                          type: boolean
                        targetPath:
                          description: |-
                            TargetPath, such as db.password, makes the key's content the one value at that path, which then also wins
                            over helm.values. Without it, the key holds a values file.
                          maxLength: 250
                          type: string
                        valuesKey:
                          description: ValuesKey is the key that holds the values.
                            Without it, that is values.yaml.
                          maxLength: 253
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 32
                    type: array
                type: object
              images:
                description: Images are replaced as a kustomization's are.
                items:
                  description: Image replaces a container image.
                  properties:
                    digest:
                      description: Digest replaces the tag by a digest.
                      type: string
                    name:
                      description: Name is the image to replace, without a tag.
                      minLength: 1
                      type: string
                    newName:
                      description: NewName replaces the name.
                      type: string
                    newTag:
                      description: NewTag replaces the tag.
                      type: string
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set newName, newTag or digest
                    rule: has(self.newName) || has(self.newTag) || has(self.digest)
                type: array
              overrides:
                description: |-
                  Overrides adapt the Sync to some clusters. Every match applies, in order.

                  An override's `path` replaces the Sync's, its `vars` and `images` replace those of the same name, and its
                  `components` and `patches` come last. In `helm`, values are merged key by key, where a list replaces a list and null removes a
                  default; `valuesFiles`, `valuesFrom` and `apiVersions` are appended; any other field replaces the earlier one.

                  Clusters with the same path, namespace, patches, images and `helm` share one render. If that fails, they keep
                  what they have and the others go on.
                items:
                  description: |-
                    Override adapts a Sync to the clusters that it selects. Its variables and
                    images replace those of the same name, and its patches come after the Sync's.
                    Its helm is merged into the Sync's: values key by key, and lists of files and
                    API versions by appending.
                  properties:
                    clusterSelector:
                      description: ClusterSelector selects among the Sync's clusters.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    components:
                      description: |-
                        Components are folders with a kustomize Component, relative to the path. They are applied as if the
                        kustomization there listed them last, and also to a chart or to plain manifests. They may hold variables.
                      items:
                        maxLength: 1024
                        minLength: 1
                        type: string
                      maxItems: 64
                      type: array
                    helm:
                      description: Helm configures the chart at the path, or names
                        one in a chart repository.
                      properties:
                        adoptedVersion:
                          description: |-
                            AdoptedVersion is what templates see as .Chart.Version for as long as the chart's own differs from it only in
                            build metadata. Flux adds such, as in 1.4.0+0f3a9c1d2b4e, and Pods that bear it would otherwise be replaced.
                          maxLength: 128
                          type: string
                        apiVersions:
                          description: APIVersions count as served whatever the cluster
                            says, such as monitoring.coreos.com/v1.
                          items:
                            maxLength: 512
                            minLength: 1
                            type: string
                          maxItems: 256
                          type: array
                        chart:
                          description: Chart names a chart in a chart repository.
                            The path then only anchors valuesFiles.
                          properties:
                            cloudIdentity:
                              description: CloudIdentity is as in an OCISource. An
                                override that gives another url does not inherit it.
                              enum:
                              - aws
                              - gcp
                              - azure
                              type: string
                            digest:
                              description: |-
                                Digest is that of the chart's archive, or of its manifest in a registry. It takes the place of the
                                digest in the repository's index. An override that gives another url, name or version does not inherit it.
                              pattern: ^sha256:[0-9a-f]{64}$
                              type: string
                            interval:
                              description: Interval is the time between looks at a
                                range, and between checks of a signature. Without
                                it, that is 10m.
                              type: string
                              x-kubernetes-validations:
                              - message: must be a duration of at least 1s
                                rule: duration(self) >= duration('1s')
                            name:
                              description: Name is the chart's name.
                              maxLength: 253
                              minLength: 1
                              type: string
                            secretRef:
                              description: |-
                                SecretRef names a Secret with credentials for the repository. An override
                                that gives another url does not inherit it.
                              properties:
                                name:
                                  description: Name is the object's name.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              type: object
                            url:
                              description: 'URL is the repository: an https, http
                                or oci address.'
                              maxLength: 1024
                              type: string
                              x-kubernetes-validations:
                              - message: must be an https://, http:// or oci:// address
                                rule: self.startsWith('${') || self.matches('^(https?|oci)://[^\\s/]')
                              - message: must not hold a user or a password; put them
                                  in the Secret that secretRef names
                                rule: '!self.matches(''://[^/]*@'')'
                            verify:
                              description: Verify renders only a chart that cosign
                                has signed, which must be in a registry. Overrides
                                inherit it.
                              properties:
                                secretRef:
                                  description: |-
                                    SecretRef names a Secret whose values are public keys in PEM, such as cosign.pub.

                                    A signature by any of them will do, in the form of cosign 2 or 3. It must be in the artifact's own repository.
                                    No transparency log is asked, and an attestation does not count. A signature covers the digest and not the
                                    tag, so whoever can push can point a tag at any artifact that a trusted key has signed.
                                  properties:
                                    name:
                                      description: Name is the object's name.
                                      maxLength: 253
                                      minLength: 1
                                      type: string
                                  required:
                                  - name
                                  type: object
                              required:
                              - secretRef
                              type: object
                            version:
                              description: |-
                                Version is exact, or a range such as 1.x. The highest version in a range is chosen once for all clusters,
                                and another one makes a release that goes through the waves. Pre-releases count only if the range names one.
                              maxLength: 128
                              minLength: 1
                              type: string
                          type: object
                        ignoreMissingValuesFiles:
                          description: IgnoreMissingValuesFiles skips those of valuesFiles
                            that the repository lacks.
                          type: boolean
                        releaseName:
                          description: ReleaseName is what templates see as .Release.Name.
                            Without it, that is the Sync's name.
                          maxLength: 253
                          minLength: 1
                          type: string
                        values:
                          description: Values win over those in files. They are not
                            secret.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        valuesFiles:
                          description: ValuesFiles are files of the repository, relative
                            to the path. Later ones win.
                          items:
                            maxLength: 1024
                            minLength: 1
                            type: string
                          maxItems: 64
                          type: array
                        valuesFrom:
                          description: |-
                            ValuesFrom are values in Secrets of the Sync's namespace. They win over those in files, and later ones win.
                            A change to one makes a release.

                            They are resolved in memory, and appear in no Bundle, status, Event, log or diff, unless the chart makes an
                            object's name of one. A value at a `targetPath` stays text, unless it spells a boolean or an integer and
                            replaces one. A release holds only their keyed digest, so a rollback uses the Secrets' present values.
                          items:
                            description: ValuesReference names values in a Secret.
                            properties:
                              kind:
                                description: Kind can only be Secret.
                                enum:
                                - Secret
                                type: string
                              name:
                                description: Name is the Secret's name.
                                maxLength: 253
                                minLength: 1
                                type: string
                              optional:
                                description: Optional skips the entry while the Secret
                                  or its key is missing.
                                type: boolean
                              targetPath:
                                description: |-
                                  TargetPath, such as db.password, makes the key's content the one value at that path, which then also wins
                                  over helm.values. Without it, the key holds a values file.
                                maxLength: 250
                                type: string
                              valuesKey:
                                description: ValuesKey is the key that holds the values.
                                  Without it, that is values.yaml.
                                maxLength: 253
                                type: string
                            required:
                            - name
                            type: object
                          maxItems: 32
                          type: array
                      type: object
                    images:
                      description: Images are replaced as a kustomization's are.
                      items:
                        description: Image replaces a container image.
                        properties:
                          digest:
                            description: Digest replaces the tag by a digest.
                            type: string
                          name:
                            description: Name is the image to replace, without a tag.
                            minLength: 1
                            type: string
                          newName:
                            description: NewName replaces the name.
                            type: string
                          newTag:
                            description: NewTag replaces the tag.
                            type: string
                        required:
                        - name
                        type: object
                        x-kubernetes-validations:
                        - message: set newName, newTag or digest
                          rule: has(self.newName) || has(self.newTag) || has(self.digest)
                      type: array
                    patches:
                      description: Patches are applied as a kustomization's are.
                      items:
                        description: Patch is a strategic merge patch or a JSON patch.
                        properties:
                          patch:
                            description: Patch is the patch, as YAML or JSON.
                            minLength: 1
                            type: string
                          target:
                            description: Target selects the objects to patch. A JSON
                              patch needs it.
                            properties:
                              annotationSelector:
                                description: AnnotationSelector is a selector of the
                                  same syntax, for annotations.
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
                                description: Version is a regular expression for the
                                  API version.
                                type: string
                            type: object
                        required:
                        - patch
                        type: object
                      type: array
                    path:
                      description: Path replaces the Sync's path.
                      maxLength: 1024
                      type: string
                    vars:
                      additionalProperties:
                        type: string
                      description: |-
                        Vars are the values of ${vars.KEY}. They are not secret.

                        `${cluster.name}`, `${cluster.labels.KEY}` and `${cluster.vars.KEY}` come from the SpokeCluster.
                        `${vars.KEY:-text}` has a default for an unset variable. `${vars.KEY|int}` and `${vars.KEY|bool}` convert a
                        whole value, and `$${vars.KEY}` is the text itself. Anything else that starts with `${cluster.`, `${vars.` or
                        `${var.` is refused, and all other `$` text is left alone.

                        In `path`, `targetNamespace`, `helm`, values files and kustomize's generators, variables are resolved before
                        rendering, so that a hash covers them. Elsewhere they are resolved afterwards, inside string values, so `007`
                        stays a string and a PEM block keeps its lines. Map keys, a Secret's base64 `data`, encrypted values, the
                        literals of generator plugins and Nave's own kinds are left alone. An image whose tag is a variable matches no
                        entry of `images`.
                      type: object
                  required:
                  - clusterSelector
                  type: object
                maxItems: 1000
                type: array
              patches:
                description: Patches are applied as a kustomization's are.
                items:
                  description: Patch is a strategic merge patch or a JSON patch.
                  properties:
                    patch:
                      description: Patch is the patch, as YAML or JSON.
                      minLength: 1
                      type: string
                    target:
                      description: Target selects the objects to patch. A JSON patch
                        needs it.
                      properties:
                        annotationSelector:
                          description: AnnotationSelector is a selector of the same
                            syntax, for annotations.
                          type: string
                        group:
                          description: Group is a regular expression for the API group.
                          type: string
                        kind:
                          description: Kind is a regular expression for the kind.
                          type: string
                        labelSelector:
                          description: LabelSelector is a selector in kubectl's syntax.
                          type: string
                        name:
                          description: Name is a regular expression for the name.
                          type: string
                        namespace:
                          description: Namespace is a regular expression for the namespace.
                          type: string
                        version:
                          description: Version is a regular expression for the API
                            version.
                          type: string
                      type: object
                  required:
                  - patch
                  type: object
                type: array
              path:
                default: .
                description: |-
                  Path is a folder with a kustomization, a Helm chart or plain manifests,
                  relative to the repository's root. It may hold variables.
                maxLength: 1024
                type: string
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
                          description: Group is the API group without a version, and
                            empty for the core group.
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
              rollout:
                description: |-
                  Rollout gives a release to the clusters in waves. Without it, all get it at once.

                  A wave starts once all before it have passed. It passes when each of its clusters has soaked, has failed within
                  the budget or is skipped, and at least one that the release changes has soaked. So a canary that is unreachable,
                  or whose selector matches nothing, stops the rollout.

                  - A cluster fails if an object fails or is invalid, `health.timeout` passes, or its content cannot be rendered.
                    One that falls silent with the release keeps its slot, and fails after the timeout. Suspend it to go on
                    without it.
                  - A cluster is skipped if it is suspended, or unreachable before its turn. It catches up later, through its
                    wave's approval, window and limits.
                  - A cluster whose prune is held, or whose dependency is not ready, makes its wave wait.
                  - A new commit supersedes the rollout, from the first wave. A cluster whose objects it does not change keeps its
                    approval and its soak.
                  - A change to `prune`, `drift` or `health` holds everywhere at once. A change to a cluster's own labels or
                    variables passes only that cluster's wave.
                  - A cluster that joins gets the newest release if its wave is open or has passed, and else the last one that its
                    wave passed.
                  - A restart resumes the rollout. Time without a controller counts toward a soak if the cluster is healthy before
                    and after.
                properties:
                  onFailure:
                    default: Halt
                    description: |-
                      OnFailure is Halt, which gives the release to no more clusters, or Rollback,
                      which also returns those that have it to their last healthy content.

                      A halted rollout goes on if the failed clusters recover, or with the next commit. A render that fails only
                      halts, and so does a first release. Once a rollout is complete, an outage rolls nothing back; a cluster that
                      fails while catching up is rolled back alone.

                      A cluster's last healthy content is the last that finished its soak. Without a soak, content that broke again
                      within `health.timeout` does not count. A release that was rolled back is held back from each cluster until a
                      commit changes that cluster's objects, or those of every cluster that failed.
                    enum:
                    - Halt
                    - Rollback
                    type: string
                  waves:
                    description: |-
                      Waves pass in order. A cluster joins the first that selects it, and the
                      others form a last one, "rest".
                    items:
                      description: Wave is a group of clusters, and the gates before
                        and after it.
                      properties:
                        approval:
                          description: Approval makes the wave wait for `nave approve`
                            before it starts.
                          type: boolean
                        checks:
                          description: |-
                            Checks must hold throughout the soak or, without one, once. One that names a variable is made for each cluster,
                            and any other once for the wave.

                            A check that misses its limit fails its cluster, or else the wave whatever `maxFailures` says. That stands until
                            the objects or the checks change, or until `nave reconcile`. A check without a value delays the wave and never
                            passes; after `health.timeout` it is reported as CheckUnavailable.

                            A cluster keeps its slot until its checks hold, and is not Ready until they have passed. A gap in the
                            measurements, as during a restart, begins their soak again. A cluster that joins a wave which has passed is not
                            checked, and neither is a rollback.
                          items:
                            description: Check is a measurement that must hold while
                              a wave soaks. The hub makes it.
                            properties:
                              failureThreshold:
                                description: |-
                                  FailureThreshold is how many measurements must miss the limit before the check fails. Without it, one does.
                                  Each miss below the threshold begins the check's soak again.
                                format: int32
                                maximum: 100
                                minimum: 1
                                type: integer
                              http:
                                description: HTTP holds while an address answers a
                                  GET with success.
                                properties:
                                  headers:
                                    additionalProperties:
                                      type: string
                                    description: Headers are sent with each request,
                                      such as X-Scope-OrgID. They are no place for
                                      a credential.
                                    maxProperties: 10
                                    type: object
                                  secretRef:
                                    description: |-
                                      SecretRef names a Secret with `bearerToken`, or `username` and `password`. It may also have `ca.crt`, and
                                      `tls.crt` with `tls.key`.
                                    properties:
                                      name:
                                        description: Name is the object's name.
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                    required:
                                    - name
                                    type: object
                                  status:
                                    description: Status is the one that holds. Without
                                      it, any from 200 to 299 does.
                                    format: int32
                                    maximum: 599
                                    minimum: 200
                                    type: integer
                                  url:
                                    description: URL may hold variables, such as ${cluster.name}.
                                    maxLength: 2048
                                    pattern: ^(https?://|\$\{)\S+$
                                    type: string
                                required:
                                - url
                                type: object
                              initialDelay:
                                description: |-
                                  InitialDelay is how long a cluster must have been healthy before the check's soak begins. Make it as long as
                                  the range of a query, or the errors of the release before count against this one.
                                type: string
                                x-kubernetes-validations:
                                - message: must be a duration, and not negative
                                  rule: duration(self) >= duration('0s')
                              interval:
                                description: Interval is the time between two measurements.
                                  Without it, that is 15s.
                                type: string
                                x-kubernetes-validations:
                                - message: must be a duration of at least 1s
                                  rule: duration(self) >= duration('1s')
                              name:
                                description: Name is unique among the wave's checks.
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                              prometheus:
                                description: Prometheus holds while every value of
                                  a query is within its limits.
                                properties:
                                  headers:
                                    additionalProperties:
                                      type: string
                                    description: Headers are sent with each request,
                                      such as X-Scope-OrgID. They are no place for
                                      a credential.
                                    maxProperties: 10
                                    type: object
                                  max:
                                    description: 'Max is the greatest value that holds:
                                      a number in quotes.'
                                    maxLength: 32
                                    pattern: ^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?$
                                    type: string
                                  min:
                                    description: 'Min is the least value that holds:
                                      a number in quotes.'
                                    maxLength: 32
                                    pattern: ^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?$
                                    type: string
                                  query:
                                    description: Query is PromQL that gives a scalar
                                      or an instant vector. It may hold variables.
                                    maxLength: 4096
                                    minLength: 1
                                    type: string
                                  secretRef:
                                    description: |-
                                      SecretRef names a Secret with `bearerToken`, or `username` and `password`. It may also have `ca.crt`, and
                                      `tls.crt` with `tls.key`.
                                    properties:
                                      name:
                                        description: Name is the object's name.
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                    required:
                                    - name
                                    type: object
                                  url:
                                    description: URL may hold variables, such as ${cluster.name}.
                                    maxLength: 2048
                                    pattern: ^(https?://|\$\{)\S+$
                                    type: string
                                required:
                                - query
                                - url
                                type: object
                                x-kubernetes-validations:
                                - message: needs min or max
                                  rule: has(self.min) || has(self.max)
                            required:
                            - name
                            type: object
                            x-kubernetes-validations:
                            - message: needs exactly one of prometheus and http
                              rule: has(self.prometheus) != has(self.http)
                          maxItems: 10
                          type: array
                          x-kubernetes-list-map-keys:
                          - name
                          x-kubernetes-list-type: map
                        clusterSelector:
                          description: |-
                            ClusterSelector selects among the Sync's clusters. Without it, the wave
                            takes all that are left.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                        maxConcurrent:
                          anyOf:
                          - type: integer
                          - type: string
                          description: |-
                            MaxConcurrent is how many clusters may have the release and not yet be
                            healthy: a number, or a share of the wave, rounded up. Without it, all may.
                          pattern: ^([1-9][0-9]?|100)%$
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: must be at least 1, or a percentage
                            rule: type(self) == string || self >= 1 && self <= 1000000
                        maxFailures:
                          anyOf:
                          - type: integer
                          - type: string
                          description: |-
                            MaxFailures is how many clusters may fail without failing the wave: a
                            number, or a share of the wave, rounded down. Without it, none may.
                          pattern: ^([1-9]?[0-9]|100)%$
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: must be at least 0, or a percentage
                            rule: type(self) == string || self >= 0 && self <= 1000000
                        name:
                          description: Name is unique among the Sync's waves.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        soak:
                          description: Soak is how long each cluster must stay healthy
                            before the wave passes.
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration, and not negative
                            rule: duration(self) >= duration('0s')
                        windows:
                          description: |-
                            Windows are the times at which a cluster may be given a release. Without
                            any, it always may.
                          items:
                            description: Window is a time that recurs.
                            properties:
                              duration:
                                description: Duration is how long it stays open.
                                type: string
                                x-kubernetes-validations:
                                - message: must be a duration of at least 1m
                                  rule: duration(self) >= duration('1m')
                              schedule:
                                description: Schedule is a cron expression of five
                                  fields, for when the window opens.
                                maxLength: 128
                                minLength: 1
                                type: string
                              timeZone:
                                default: UTC
                                description: TimeZone is the schedule's, such as Europe/Oslo.
                                maxLength: 64
                                type: string
                            required:
                            - duration
                            - schedule
                            type: object
                          maxItems: 10
                          type: array
                      required:
                      - name
                      type: object
                    maxItems: 20
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              sourceRef:
                description: SourceRef names a GitSource or an OCISource in this namespace.
                  A Sync with helm.chart needs one only for files.
                properties:
                  kind:
                    description: Kind is GitSource or OCISource. Without it, that
                      is GitSource.
                    enum:
                    - GitSource
                    - OCISource
                    type: string
                  name:
                    description: Name is the source's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              suspend:
                description: |-
                  Suspend stops delivery, removal and drift repair. What is already on the
                  clusters keeps running, and new commits are still rendered.
                type: boolean
              targetNamespace:
                description: |-
                  TargetNamespace overrides the namespace of every object, as kustomize
                  does. It may hold variables. Without it, an object that names no
                  namespace goes to "default".
                maxLength: 253
                minLength: 1
                type: string
              unselect:
                default: {}
                description: Unselect guards against a mistyped label or selector.
                properties:
                  grace:
                    default: 5m
                    description: Grace is how long a cluster must stay unselected
                      before its objects go.
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration, and not negative
                      rule: duration(self) >= duration('0s')
                  maxClusters:
                    default: 0
                    description: |-
                      MaxClusters is how many clusters may leave within 24 hours. If more do,
                      or the selector selects nothing, their removal waits for `nave approve`.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                type: object
              vars:
                additionalProperties:
                  type: string
                description: |-
                  Vars are the values of ${vars.KEY}. They are not secret.

                  `${cluster.name}`, `${cluster.labels.KEY}` and `${cluster.vars.KEY}` come from the SpokeCluster.
                  `${vars.KEY:-text}` has a default for an unset variable. `${vars.KEY|int}` and `${vars.KEY|bool}` convert a
                  whole value, and `$${vars.KEY}` is the text itself. Anything else that starts with `${cluster.`, `${vars.` or
                  `${var.` is refused, and all other `$` text is left alone.

                  In `path`, `targetNamespace`, `helm`, values files and kustomize's generators, variables are resolved before
                  rendering, so that a hash covers them. Elsewhere they are resolved afterwards, inside string values, so `007`
                  stays a string and a PEM block keeps its lines. Map keys, a Secret's base64 `data`, encrypted values, the
                  literals of generator plugins and Nave's own kinds are left alone. An image whose tag is a variable matches no
                  entry of `images`.
                type: object
            required:
            - clusterSelector
            type: object
            x-kubernetes-validations:
            - message: sourceRef is required, unless helm.chart names a chart
              rule: has(self.sourceRef) || has(self.helm) && has(self.helm.chart)
            - message: createNamespace needs targetNamespace or defaultNamespace
              rule: '!has(self.createNamespace) || !self.createNamespace || has(self.targetNamespace)
                || has(self.defaultNamespace)'
            - message: set targetNamespace or defaultNamespace, not both
              rule: '!has(self.targetNamespace) || !has(self.defaultNamespace)'
            - message: helm.chart needs url, name and version
              rule: '!has(self.helm) || !has(self.helm.chart) || has(self.helm.chart.url)
                && has(self.helm.chart.name) && has(self.helm.chart.version)'
          status:
            default:
              observedGeneration: -1
            description: |-
              SyncStatus sums up the fleet. Its size does not grow with the number of
              clusters; the SyncTargets have the details.
            properties:
              charts:
                description: Charts are the first charts of that release.
                items:
                  description: ChartVersion is what the Chart.yaml of a rendered chart
                    says.
                  properties:
                    appVersion:
                      description: AppVersion is the version of what it installs.
                      type: string
                    digest:
                      description: Digest is that of its archive, if a range chose
                        it or a signature was verified.
                      type: string
                    name:
                      description: Name is the chart's name.
                      type: string
                    version:
                      description: Version is the chart's version.
                      type: string
                  required:
                  - name
                  - version
                  type: object
                maxItems: 10
                type: array
              clusters:
                description: Clusters counts the selected clusters by state.
                properties:
                  drifted:
                    description: Drifted counts those with drift that was not repaired.
                    format: int32
                    type: integer
                  failed:
                    description: Failed counts those with a render, apply or health
                      failure.
                    format: int32
                    type: integer
                  healthy:
                    description: Healthy counts those on which the wanted content
                      is healthy.
                    format: int32
                    type: integer
                  held:
                    description: Held counts clusters, selected or leaving, on which
                      a deletion waits for a person.
                    format: int32
                    type: integer
                  leaving:
                    description: Leaving counts clusters that are no longer selected
                      and still have objects.
                    format: int32
                    type: integer
                  ready:
                    description: Ready counts those that are both synced and healthy.
                    format: int32
                    type: integer
                  rolledBack:
                    description: RolledBack counts those from which a rollback holds
                      the newest content back.
                    format: int32
                    type: integer
                  suspended:
                    description: Suspended counts those on which delivery is paused.
                    format: int32
                    type: integer
                  synced:
                    description: Synced counts those on which the wanted content is
                      applied and pruned.
                    format: int32
                    type: integer
                  total:
                    description: Total counts the selected clusters.
                    format: int32
                    type: integer
                  unreachable:
                    description: Unreachable counts those that do not answer.
                    format: int32
                    type: integer
                  waiting:
                    description: Waiting counts those whose new content waits for
                      a wave or a dependency.
                    format: int32
                    type: integer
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
              departures:
                description: |-
                  Departures counts the clusters that left the selector and were emptied
                  without approval, for unselect.maxClusters.
                properties:
                  count:
                    description: Count is the number of clusters.
                    format: int32
                    type: integer
                  last:
                    description: Last is when the latest one was emptied.
                    format: date-time
                    type: string
                  pending:
                    description: Pending names those that are counted while their
                      orders may not be written yet.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: set
                required:
                - count
                - last
                type: object
              failingSince:
                description: FailingSince is set from a failure until the history
                  has it, which waits for the other clusters to report.
                format: date-time
                type: string
              history:
                description: History holds the last 100 events, the oldest first.
                  `nave history` shows it, and Notifiers announce from it.
                items:
                  description: HistoryEntry is one event. It never changes.
                  properties:
                    automatic:
                      description: Automatic says that Nave made it.
                      type: boolean
                    by:
                      description: By is the author of an Intervention.
                      type: string
                    clusterCount:
                      description: ClusterCount counts them all.
                      format: int32
                      type: integer
                    clusters:
                      description: Clusters names the first of those that it concerns.
                      items:
                        type: string
                      maxItems: 10
                      type: array
                      x-kubernetes-list-type: atomic
                    commit:
                      description: Commit is left out where the entry Released of
                        that release has it.
                      properties:
                        author:
                          description: Author is the name that it gives for its author.
                            Git does not verify that.
                          type: string
                        revision:
                          description: Revision is its hash.
                          type: string
                        subject:
                          description: Subject is the first line of its message.
                          type: string
                      type: object
                    event:
                      description: Event says what happened.
                      enum:
                      - Released
                      - WaveStarted
                      - WavePassed
                      - Delivered
                      - Failed
                      - RolledBack
                      - Waiting
                      - Recovered
                      - Approved
                      - Suspended
                      - Resumed
                      - Retried
                      - Reconciled
                      type: string
                    happened:
                      description: Happened is set if it happened well before that,
                        as while the controller was down.
                      format: date-time
                      type: string
                    intervention:
                      description: Intervention is a digest that tells that one from
                        all others.
                      type: string
                    message:
                      description: Message gives the cause, or says what was decided.
                      type: string
                    reason:
                      description: Reason is that of a failure, or of a wait.
                      type: string
                    release:
                      description: Release is the number of the release that it concerns.
                        A commit that cannot be rendered has none.
                      format: int64
                      type: integer
                    time:
                      description: Time is when Nave recorded it.
                      format: date-time
                      type: string
                    wave:
                      description: Wave names the wave that it concerns.
                      type: string
                  required:
                  - event
                  - time
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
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
              problems:
                description: Problems are the first ten clusters that need attention.
                items:
                  description: ClusterProblem says what is wrong on one cluster.
                  properties:
                    cluster:
                      description: Cluster is the SpokeCluster's name.
                      type: string
                    message:
                      description: Message names the cause.
                      type: string
                    reason:
                      description: Reason is a condition reason.
                      type: string
                    suspended:
                      description: Suspended says that nothing is written to the cluster,
                        so nothing is repaired there.
                      type: boolean
                  required:
                  - cluster
                  - message
                  - reason
                  type: object
                maxItems: 10
                type: array
              release:
                description: Release is the newest SyncRelease.
                type: string
              released:
                description: |-
                  Released is "SOURCE@REVISION" while all that the commit renders is in a
                  release. Only then can the Sync be Ready without Git.
                type: string
              revision:
                description: Revision is the commit, or the artifact, that the conditions
                  speak of. It is empty without a source.
                type: string
              rollout:
                description: Rollout says how the waves stand, if the Sync has a rollout.
                properties:
                  waves:
                    description: Waves are in order.
                    items:
                      description: WaveStatus says how one wave stands.
                      properties:
                        checks:
                          description: Checks holds the latest measurement of each
                            check, from a cluster on which it stands worst.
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
                                description: Verdict is Holds, Misses, or Unknown
                                  if there is no value.
                                type: string
                            required:
                            - limit
                            - name
                            - verdict
                            type: object
                          maxItems: 10
                          type: array
                          x-kubernetes-list-type: atomic
                        failed:
                          description: Failed counts those on which it has failed.
                          format: int32
                          type: integer
                        failing:
                          description: Failing counts, in a wave that has passed,
                            those that fail now.
                          format: int32
                          type: integer
                        message:
                          description: Message says what the wave waits for, why it
                            failed, or which of its clusters fail although it has
                            passed.
                          type: string
                        name:
                          description: Name is the wave's.
                          type: string
                        overBudget:
                          description: OverBudget says that more have failed or are
                            failing than it tolerates, even if it has passed before.
                          type: boolean
                        skipped:
                          description: |-
                            Skipped counts those that are suspended, or were unreachable before their turn, and will
                            catch up, and those whose earlier failure `nave approve --now` has passed.
                          format: int32
                          type: integer
                        skippedClusters:
                          description: SkippedClusters names the first of those.
                          items:
                            type: string
                          maxItems: 5
                          type: array
                        state:
                          description: |-
                            State is Pending, AwaitingApproval, OutsideWindow, Delayed, Progressing,
                            Soaking, Unverified, Failed, RolledBack or Passed.
                          type: string
                        total:
                          description: Total counts the wave's clusters.
                          format: int32
                          type: integer
                        until:
                          description: Until is when the soak ends, the window opens
                            or the extension is asked again.
                          format: date-time
                          type: string
                        updated:
                          description: Updated counts those that have been given the
                            release's content.
                          format: int32
                          type: integer
                        verified:
                          description: Verified counts those on which it has been
                            healthy for the soak.
                          format: int32
                          type: integer
                      required:
                      - name
                      - state
                      - total
                      - updated
                      - verified
                      type: object
                    maxItems: 21
                    type: array
                type: object
              unlisted:
                description: Unlisted says that the conditions are those of a Sync
                  which its SyncSet no longer lists.
                type: boolean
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
