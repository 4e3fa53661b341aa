---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: ocisources.nave.dev
spec:
  group: nave.dev
  names:
    categories:
    - nave
    kind: OCISource
    listKind: OCISourceList
    plural: ocisources
    singular: ocisource
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.url
      name: URL
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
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
        description: |-
          OCISource is an artifact in a registry that holds manifests, as `flux push artifact` and `oras push` publish it.
          All Syncs that name it share one download.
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
            description: OCISourceSpec says what to pull.
            properties:
              cloudIdentity:
                description: |-
                  CloudIdentity logs in as the controller: aws for ECR, gcp for Artifact Registry or azure for ACR. It works
                  only in Nave's own namespace, and only for that cloud's own hosts.
                enum:
                - aws
                - gcp
                - azure
                type: string
              interval:
                default: 1m
                description: Interval is the time between polls. Nave downloads the
                  layers only when the digest has changed.
                type: string
                x-kubernetes-validations:
                - message: must be a duration of at least 1s
                  rule: duration(self) >= duration('1s')
              ref:
                description: Ref is what to follow. Without it, that is the tag latest.
                properties:
                  digest:
                    description: Digest pins a manifest.
                    pattern: ^sha256:[0-9a-f]{64}$
                    type: string
                  semver:
                    description: SemVer follows the highest tag in a range, such as
                      1.x.
                    minLength: 1
                    type: string
                  tag:
                    description: Tag follows a tag, also when it moves.
                    pattern: ^\w[\w.-]{0,127}$
                    type: string
                type: object
                x-kubernetes-validations:
                - message: set exactly one of tag, semver and digest
                  rule: '[has(self.tag), has(self.semver), has(self.digest)].filter(x,
                    x).size() == 1'
              secretRef:
                description: |-
                  SecretRef names a Secret with .dockerconfigjson, username and password, or bearerToken. It may also
                  hold ca.crt, tls.crt and tls.key, or plainHTTP: "true" for a registry without TLS.
                properties:
                  name:
                    description: Name is the object's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              suspend:
                description: Suspend stops polling. What was delivered keeps being
                  enforced.
                type: boolean
              url:
                description: |-
                  URL is the repository, as in oci://registry.example.com/fleet. The tag goes in ref.

                  Every layer that is an archive is unpacked, and one with a title is otherwise a file of that name. So
                  `oras push URL apps` gives a folder `apps`, and `flux push artifact --path apps` gives that folder's content.
                maxLength: 2048
                type: string
                x-kubernetes-validations:
                - message: must have the form oci://host/path, in lower case and without
                    a user, a tag or a digest
                  rule: self.matches('^oci://[^\\s/@]+/[a-z0-9._/-]+$')
              verify:
                description: Verify delivers only what cosign has signed. The last
                  artifact that verified stays in force.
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
            required:
            - url
            type: object
            x-kubernetes-validations:
            - message: set secretRef or cloudIdentity, not both
              rule: '!has(self.secretRef) || !has(self.cloudIdentity)'
          status:
            default:
              observedGeneration: -1
            description: SourceStatus says what was fetched.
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
              expiry:
                description: Expiry says when the credentials in the Secret run out.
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
              previousRevisions:
                description: PreviousRevisions are the last ten revisions before it,
                  newest first.
                items:
                  type: string
                type: array
              revision:
                description: |-
                  Revision is the hash of the last commit accepted, or the digest of the last artifact. It stays when a
                  fetch or a verification fails.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
