---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: inquiries.nave.dev
spec:
  group: nave.dev
  names:
    kind: Inquiry
    listKind: InquiryList
    plural: inquiries
    singular: inquiry
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Inquiry carries a question of `nave diff --live` to a cluster that only the controller or an agent can reach, and
          its answer back. It counts only in Nave's own namespace, and lasts a few seconds. Whoever may create one can
          read, through a chart's lookups, all that Nave can on any such cluster.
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
            description: InquirySpec holds a question, or a further part of a question
              or of an answer.
            properties:
              clusterName:
                description: ClusterName names the SpokeCluster to ask. A further
                  part has none.
                type: string
              data:
                description: Data is its first part, in base64.
                type: string
              rest:
                description: Rest names the Inquiries that hold the further parts.
                items:
                  type: string
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
            type: object
            x-kubernetes-validations:
            - message: an Inquiry is immutable
              rule: self == oldSelf
          status:
            description: InquiryStatus holds the answer, which only the asker can
              decrypt.
            properties:
              data:
                description: Data is its first part, in base64.
                type: string
              failure:
                description: Failure says why there is no answer.
                type: string
              rest:
                description: Rest names the Inquiries that hold the further parts.
                items:
                  type: string
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
