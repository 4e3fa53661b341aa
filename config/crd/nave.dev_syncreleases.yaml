---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: syncreleases.nave.dev
spec:
  group: nave.dev
  names:
    categories:
    - nave
    kind: SyncRelease
    listKind: SyncReleaseList
    plural: syncreleases
    singular: syncrelease
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.syncName
      name: Sync
      type: string
    - jsonPath: .spec.revision
      name: Revision
      type: string
    - jsonPath: .spec.subject
      name: Subject
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          SyncRelease is one version of a Sync. Only Nave writes it. A commit that
          changes no output makes none, and neither does a cluster that joins.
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
            description: SyncReleaseSpec is enough to work out any cluster's content
              without Git.
            properties:
              author:
                description: Author is the name that the commit gives for its author.
                type: string
              number:
                description: Number counts the Sync's releases, from 1.
                format: int64
                minimum: 1
                type: integer
              parent:
                description: Parent is that commit's first parent.
                type: string
              previous:
                description: |-
                  Previous is the last commit known to give the release before this one. It is
                  empty if the last commit that Nave saw could not be rendered.
                type: string
              progress:
                description: |-
                  Progress is how far its rollout has come. A release without it went to every
                  cluster at once.
                properties:
                  complete:
                    description: Complete says that all have.
                    type: boolean
                  passed:
                    description: Passed names the waves that have passed.
                    items:
                      type: string
                    type: array
                  veto:
                    description: Veto is the extension's word that a wave has failed.
                    properties:
                      message:
                        description: Message is the extension's.
                        type: string
                      wave:
                        description: Wave is its name.
                        type: string
                    required:
                    - wave
                    type: object
                type: object
              renders:
                description: Renders holds a Bundle for each render input in use.
                items:
                  description: Render is the Bundle that one render input gave.
                  properties:
                    bundle:
                      description: Bundle names the Bundle.
                      type: string
                    charts:
                      description: Charts are the first charts that were rendered.
                      items:
                        description: ChartVersion is what the Chart.yaml of a rendered
                          chart says.
                        properties:
                          appVersion:
                            description: AppVersion is the version of what it installs.
                            type: string
                          digest:
                            description: Digest is that of its archive, if a range
                              chose it or a signature was verified.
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
                    files:
                      description: |-
                        Files is a digest of the repository's files that the render read. It is set
                        only if the render also downloaded a chart.
                      type: string
                    input:
                      description: |-
                        Input is a digest of the resolved path, exclude, targetNamespace, patches, images
                        and helm. In a release of the first version of Nave, @ and a version of Kubernetes may follow.
                      type: string
                    path:
                      description: Path is the resolved path.
                      type: string
                    plain:
                      description: Plain says that the path held no kustomization.
                      type: boolean
                    secretValues:
                      description: SecretValues is a keyed digest of what helm.valuesFrom
                        gave.
                      type: string
                    skippedHooks:
                      description: SkippedHooks are the Helm hooks that the Bundle
                        leaves out.
                      properties:
                        count:
                          description: Count is their number.
                          format: int32
                          type: integer
                        hooks:
                          description: Hooks are the first of them, each with its
                            events.
                          items:
                            type: string
                          maxItems: 10
                          minItems: 1
                          type: array
                      required:
                      - count
                      - hooks
                      type: object
                    variables:
                      description: Variables are the variables that the Bundle's objects
                        use.
                      items:
                        description: Variable is one way in which manifests use a
                          variable.
                        properties:
                          name:
                            description: Name is the full name, such as cluster.labels.env.
                            type: string
                          optional:
                            description: Optional says that this use has a default.
                            type: boolean
                          type:
                            description: Type is int or bool where the value is converted.
                            type: string
                          usedBy:
                            description: UsedBy is the first object that uses it so.
                            type: string
                        required:
                        - name
                        - usedBy
                        type: object
                      type: array
                  required:
                  - bundle
                  - input
                  - path
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - input
                x-kubernetes-list-type: map
              revision:
                description: Revision is the commit that made this release.
                type: string
              source:
                description: Source is a digest of the repository and branch that
                  the commit came from.
                type: string
              subject:
                description: Subject is the first line of that commit's message.
                type: string
              syncName:
                description: SyncName names the Sync.
                type: string
              template:
                description: Template is the Sync's variables and settings at that
                  time.
                properties:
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
                  helm:
                    description: Helm configures the chart at the path, or names one
                      in a chart repository.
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
                        description: Chart names a chart in a chart repository. The
                          path then only anchors valuesFiles.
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
                              and between checks of a signature. Without it, that
                              is 10m.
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
                            description: 'URL is the repository: an https, http or
                              oci address.'
                            maxLength: 1024
                            type: string
                            x-kubernetes-validations:
                            - message: must be an https://, http:// or oci:// address
                              rule: self.startsWith('${') || self.matches('^(https?|oci)://[^\\s/]')
                            - message: must not hold a user or a password; put them
                                in the Secret that secretRef names
                              rule: '!self.matches(''://[^/]*@'')'
                          verify:
                            description: Verify renders only a chart that cosign has
                              signed, which must be in a registry. Overrides inherit
                              it.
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
                              description: APIVersions count as served whatever the
                                cluster says, such as monitoring.coreos.com/v1.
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
                                  description: CloudIdentity is as in an OCISource.
                                    An override that gives another url does not inherit
                                    it.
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
                                  description: Interval is the time between looks
                                    at a range, and between checks of a signature.
                                    Without it, that is 10m.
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
                                  - message: must be an https://, http:// or oci://
                                      address
                                    rule: self.startsWith('${') || self.matches('^(https?|oci)://[^\\s/]')
                                  - message: must not hold a user or a password; put
                                      them in the Secret that secretRef names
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
                              description: IgnoreMissingValuesFiles skips those of
                                valuesFiles that the repository lacks.
                              type: boolean
                            releaseName:
                              description: ReleaseName is what templates see as .Release.Name.
                                Without it, that is the Sync's name.
                              maxLength: 253
                              minLength: 1
                              type: string
                            values:
                              description: Values win over those in files. They are
                                not secret.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            valuesFiles:
                              description: ValuesFiles are files of the repository,
                                relative to the path. Later ones win.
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
                                    description: Optional skips the entry while the
                                      Secret or its key is missing.
                                    type: boolean
                                  targetPath:
                                    description: |-
                                      TargetPath, such as db.password, makes the key's content the one value at that path, which then also wins
                                      over helm.values. Without it, the key holds a values file.
                                    maxLength: 250
                                    type: string
                                  valuesKey:
                                    description: ValuesKey is the key that holds the
                                      values. Without it, that is values.yaml.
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
                                description: Name is the image to replace, without
                                  a tag.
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
                            description: Patch is a strategic merge patch or a JSON
                              patch.
                            properties:
                              patch:
                                description: Patch is the patch, as YAML or JSON.
                                minLength: 1
                                type: string
                              target:
                                description: Target selects the objects to patch.
                                  A JSON patch needs it.
                                properties:
                                  annotationSelector:
                                    description: AnnotationSelector is a selector
                                      of the same syntax, for annotations.
                                    type: string
                                  group:
                                    description: Group is a regular expression for
                                      the API group.
                                    type: string
                                  kind:
                                    description: Kind is a regular expression for
                                      the kind.
                                    type: string
                                  labelSelector:
                                    description: LabelSelector is a selector in kubectl's
                                      syntax.
                                    type: string
                                  name:
                                    description: Name is a regular expression for
                                      the name.
                                    type: string
                                  namespace:
                                    description: Namespace is a regular expression
                                      for the namespace.
                                    type: string
                                  version:
                                    description: Version is a regular expression for
                                      the API version.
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
                          description: Target selects the objects to patch. A JSON
                            patch needs it.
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
                  targetNamespace:
                    description: |-
                      TargetNamespace overrides the namespace of every object, as kustomize
                      does. It may hold variables. Without it, an object that names no
                      namespace goes to "default".
                    maxLength: 253
                    minLength: 1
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
                type: object
                x-kubernetes-validations:
                - message: createNamespace needs targetNamespace or defaultNamespace
                  rule: '!has(self.createNamespace) || !self.createNamespace || has(self.targetNamespace)
                    || has(self.defaultNamespace)'
                - message: set targetNamespace or defaultNamespace, not both
                  rule: '!has(self.targetNamespace) || !has(self.defaultNamespace)'
                - message: helm.chart needs url, name and version
                  rule: '!has(self.helm) || !has(self.helm.chart) || has(self.helm.chart.url)
                    && has(self.helm.chart.name) && has(self.helm.chart.version)'
            required:
            - number
            - revision
            - syncName
            - template
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
