---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: interventions.nave.dev
spec:
  group: nave.dev
  names:
    categories:
    - nave
    kind: Intervention
    listKind: InterventionList
    plural: interventions
    singular: intervention
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.action
      name: Action
      type: string
    - jsonPath: .spec.syncRef.name
      name: Sync
      type: string
    - jsonPath: .spec.clusterName
      name: Cluster
      type: string
    - jsonPath: .spec.release
      name: Release
      type: string
    - jsonPath: .spec.until
      name: Until
      type: string
    - jsonPath: .spec.author
      name: Author
      type: string
    - jsonPath: .spec.reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Intervention is a decision that is not in Git. The CLI writes it, or Nave for
          an automatic rollback. Deleting it undoes it, and Nave deletes it once it is
          spent. A hub that manages itself does not revert it.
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
            description: InterventionSpec says what was decided, and for which Syncs
              and clusters.
            properties:
              action:
                description: |-
                  Action is Suspend, which stops delivery, removal and drift repair; Approve,
                  which lifts holds or lets a release into a wave; Rollback, which takes
                  a release back and holds it back; Takeover, which takes another hub's place; or
                  Preview, which has each cluster report for ten minutes what deleting the Sync would delete.

                  Resume, Retry and Reconcile do nothing. They tell the history who has lifted a suspension or a rollback, or has
                  asked Nave to act.
                enum:
                - Suspend
                - Approve
                - Rollback
                - Takeover
                - Preview
                - Resume
                - Retry
                - Reconcile
                type: string
              author:
                description: |-
                  Author is the user who made it, or last changed it. The hub refuses another name than the requester's, except
                  from somebody who may impersonate that user, as a restore must.
                maxLength: 512
                type: string
              clusterName:
                description: ClusterName limits the Intervention to one cluster.
                type: string
              clusterSelector:
                description: ClusterSelector limits the Intervention to some clusters.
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
              failed:
                additionalProperties:
                  type: string
                description: |-
                  Failed maps the clusters that caused an automatic rollback to a digest of
                  their objects. Once all of those have changed, the rollback is spent.
                type: object
              from:
                description: |-
                  From names the SyncRelease whose content a rollback holds back. If it is
                  absent or gone, Nave sets it to the newest.
                maxLength: 253
                type: string
              holds:
                description: Holds are the IDs of the holds to lift.
                items:
                  type: string
                minItems: 1
                type: array
              hub:
                description: Hub is the identity of the hub whose inventories a Takeover
                  accepts.
                maxLength: 253
                minLength: 1
                type: string
              now:
                description: |-
                  Now also skips windows, soak, checks and the extension. The order of the waves and
                  their limits still hold.
                type: boolean
              reason:
                description: Reason is shown in status.
                maxLength: 256
                type: string
              release:
                description: |-
                  Release names a SyncRelease. Approve covers what it gives each cluster, and
                  no other content. Rollback returns to it; without it, each cluster returns
                  to its last healthy content.
                maxLength: 253
                minLength: 1
                type: string
              syncRef:
                description: |-
                  SyncRef names a Sync in this namespace. Without it, the Intervention holds
                  for every Sync of the hub, and counts only in Nave's own namespace.
                properties:
                  name:
                    description: Name is the object's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              until:
                description: Until is when the Intervention ends by itself.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              wave:
                description: Wave limits an approval to one wave.
                maxLength: 63
                minLength: 1
                type: string
            required:
            - action
            type: object
            x-kubernetes-validations:
            - message: Approve needs syncRef and holds, or a release in their place
              rule: self.action != 'Approve' || (has(self.syncRef) && has(self.holds)
                != has(self.release))
            - message: holds belongs to Approve
              rule: self.action == 'Approve' || !has(self.holds)
            - message: Rollback needs syncRef
              rule: self.action != 'Rollback' || has(self.syncRef)
            - message: Preview needs syncRef, and takes no release
              rule: self.action != 'Preview' || has(self.syncRef) && !has(self.release)
            - message: release belongs to Approve and Rollback
              rule: self.action in ['Approve', 'Rollback'] || !has(self.release)
            - message: wave and now belong to Approve with a release
              rule: '!has(self.wave) && !has(self.now) || self.action == ''Approve''
                && has(self.release)'
            - message: from and failed belong to Rollback
              rule: '!has(self.from) && !has(self.failed) || self.action == ''Rollback'''
            - message: Takeover needs hub, which belongs to no other action
              rule: (self.action == 'Takeover') == has(self.hub)
            - message: Takeover holds for all Syncs and clusters
              rule: self.action != 'Takeover' || !has(self.syncRef) && !has(self.clusterName)
                && !has(self.clusterSelector) && !has(self.release)
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
