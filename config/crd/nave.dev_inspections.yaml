---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: inspections.nave.dev
spec:
  group: nave.dev
  names:
    kind: Inspection
    listKind: InspectionList
    plural: inspections
    singular: inspection
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Inspection carries a question of `nave ui` about what a Sync of this namespace has on a cluster, and its answer
          back. Nave deletes it within a minute. Whoever may create one sees that Sync's manifests, Events and logs, but no
          Secret's values and no other object.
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
            description: InspectionSpec is a question.
            properties:
              clusterName:
                description: ClusterName names one of its clusters.
                maxLength: 63
                minLength: 1
                type: string
              container:
                description: Container names one of that Pod's. Without it, that is
                  its default one.
                maxLength: 63
                type: string
              from:
                description: From is the number of the release that a Difference starts
                  from.
                format: int64
                type: integer
              object:
                description: Object is the one to show, or the Pod whose log is.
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
              previous:
                description: Previous asks for the log of the container's last run.
                type: boolean
              recipient:
                description: Recipient holds the public keys to which the answer is
                  encrypted.
                maxLength: 256
                type: string
              syncName:
                description: SyncName names the Sync.
                maxLength: 63
                minLength: 1
                type: string
              to:
                description: To is the number of the release that it leads to.
                format: int64
                type: integer
              view:
                description: View is Tree, Object, Log, SavedLogs for those from before
                  the last rollback, or Difference.
                enum:
                - Tree
                - Object
                - Log
                - SavedLogs
                - Difference
                type: string
            required:
            - clusterName
            - recipient
            - syncName
            - view
            type: object
            x-kubernetes-validations:
            - message: an Inspection is immutable
              rule: self == oldSelf
          status:
            description: InspectionStatus holds the answer.
            properties:
              answer:
                description: Answer can be decrypted only by the asker.
                format: byte
                type: string
              failure:
                description: Failure says why there is none.
                type: string
              time:
                description: Time is when it was answered.
                format: date-time
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
