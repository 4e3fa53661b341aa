---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: clusterimports.nave.dev
spec:
  group: nave.dev
  names:
    categories:
    - nave
    kind: ClusterImport
    listKind: ClusterImportList
    plural: clusterimports
    singular: clusterimport
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.from
      name: From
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
          ClusterImport keeps a SpokeCluster, of the same name, for each cluster that another project lists on the hub.
          It changes no SpokeCluster that it has not made. Deleting it leaves the SpokeClusters as they are.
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
            description: ClusterImportSpec says which clusters to register.
            properties:
              accessProviders:
                additionalProperties:
                  description: IdentityKind names a field of an Identity.
                  enum:
                  - aws
                  - gcp
                  - azure
                  - serviceAccountToken
                  type: string
                description: |-
                  AccessProviders says which identity goes with each name in a ClusterProfile's `status.accessProviders`: aws,
                  gcp, azure or serviceAccountToken. Without it, those four names stand for themselves, and so do eks, gke,
                  google and aks for their clouds. For aws, the ClusterProfile must have its cluster's name in EKS.
                type: object
              copyLabels:
                description: CopyLabels are the keys of the labels that a SpokeCluster
                  gets from there.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: set
              from:
                description: |-
                  From is ClusterAPI, whose clusters are reached with their Secret NAME-kubeconfig, or ClusterProfile,
                  whose clusters are reached at the address of one of their access providers.
                enum:
                - ClusterAPI
                - ClusterProfile
                type: string
              grace:
                default: 10m
                description: Grace is how long a SpokeCluster stays once its cluster
                  is no longer listed. Its workloads stay for good.
                type: string
                x-kubernetes-validations:
                - message: must be a duration, and not negative
                  rule: duration(self) >= duration('0s')
              labels:
                additionalProperties:
                  type: string
                description: Labels are set on every SpokeCluster, in place of any
                  that are copied.
                type: object
              namespaces:
                description: |-
                  Namespaces are where to look. Without any, all count. Whoever may write a Cluster or a ClusterProfile's
                  status there can register a cluster, and so receives what Syncs deliver to it.
                items:
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  type: string
                type: array
                x-kubernetes-list-type: set
              selector:
                description: Selector chooses by the labels of the Cluster or ClusterProfile.
                  An empty one chooses all.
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
            required:
            - from
            type: object
            x-kubernetes-validations:
            - message: 'accessProviders goes only with from: ClusterProfile'
              rule: '!has(self.accessProviders) || self.from == ''ClusterProfile'''
          status:
            default:
              observedGeneration: -1
            description: ClusterImportStatus says what the last list gave.
            properties:
              clusters:
                description: Clusters counts those that are listed and registered.
                format: int32
                type: integer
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
                description: Problems are the first clusters that could not be registered.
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
              vanished:
                description: Vanished names the first SpokeClusters whose cluster
                  is no longer listed, and whose grace has not ended.
                items:
                  type: string
                maxItems: 10
                type: array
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
