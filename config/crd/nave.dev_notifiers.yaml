---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: notifiers.nave.dev
spec:
  group: nave.dev
  names:
    categories:
    - nave
    kind: Notifier
    listKind: NotifierList
    plural: notifiers
    singular: notifier
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.type
      name: Type
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.pending
      name: Pending
      type: integer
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
          Notifier tells a chat or a program what happens to the Syncs of its namespace. It sends one message for each
          release and transition, however many clusters that concerns.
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
            description: NotifierSpec says whom to tell what.
            properties:
              allNamespaces:
                description: AllNamespaces also selects among the Syncs of tenants.
                  It is allowed only in Nave's own namespace.
                type: boolean
              consoleURL:
                description: ConsoleURL is where the links in messages lead. Without
                  it, that is the controller's `--console-url`.
                maxLength: 1024
                pattern: ^https?://[\w.:\[\]-]+(/[\w./~%-]*)?$
                type: string
              events:
                description: |-
                  Events are those to announce. Without any, they are Failed, RolledBack, Waiting and Recovered. The others are
                  Released, WaveStarted, WavePassed, Delivered, Approved, Suspended, Resumed, Retried and Reconciled.
                items:
                  description: HistoryEvent is something that happens to a Sync.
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
                maxItems: 13
                type: array
                x-kubernetes-list-type: set
              secretRef:
                description: |-
                  SecretRef names a Secret with the key `address`, and optionally `token`. That signs a webhook's messages, and
                  is sent as a bearer token to a chat. The Secret may also have `channel` for Slack's API, `ca.crt`, and `tls.crt`
                  with `tls.key`.
                properties:
                  name:
                    description: Name is the object's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              syncSelector:
                description: SyncSelector selects Syncs by label. Without it, all
                  are selected.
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
              type:
                description: Type is slack, teams, or webhook for CloudEvents.
                enum:
                - slack
                - teams
                - webhook
                type: string
            required:
            - secretRef
            - type
            type: object
          status:
            default:
              observedGeneration: -1
            description: NotifierStatus says what has been sent. Ready is false while
              the receiver does not take messages.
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
              lastHandledReconcileAt:
                description: |-
                  LastHandledReconcileAt is the last value of the annotation
                  nave.dev/reconcile-requested-at that Nave has acted on.
                type: string
              lastSent:
                description: LastSent is when the receiver last took a message.
                format: date-time
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              pending:
                description: Pending counts the messages that have yet to be sent.
                format: int32
                type: integer
              retryAfter:
                description: RetryAfter is until when the receiver has asked to be
                  left alone.
                format: date-time
                type: string
              sent:
                description: Sent holds the IDs of the messages about later events
                  that the receiver has taken.
                items:
                  description: SentMessage keeps a message from being sent again.
                  properties:
                    id:
                      description: ID is the message's.
                      type: string
                    time:
                      description: Time is its event's.
                      format: date-time
                      type: string
                  required:
                  - id
                  - time
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              since:
                description: Since is the time before which all events are done with.
                format: date-time
                type: string
              test:
                description: Test is the outcome of the last `nave notify test`.
                properties:
                  failure:
                    description: Failure says why the receiver has not taken it.
                    type: string
                  request:
                    description: Request is the value of the annotation nave.dev/test-requested-at
                      that asked for it.
                    type: string
                required:
                - request
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
