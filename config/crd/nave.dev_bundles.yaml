---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: bundles.nave.dev
spec:
  group: nave.dev
  names:
    categories:
    - nave
    kind: Bundle
    listKind: BundleList
    plural: bundles
    singular: bundle
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels.nave\.dev/sync
      name: Sync
      type: string
    - jsonPath: .spec.objects
      name: Objects
      type: integer
    - jsonPath: .spec.parts
      name: Parts
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Bundle is one render, or a part of a large one, named by its content. Only
          Nave writes it. It holds any Secret that Git holds in the clear,
          so grant access to it as to a Secret.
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
            description: BundleSpec holds rendered objects.
            properties:
              chunks:
                description: |-
                  Chunks lists the other parts of format 4, each by the start of its digest. The Bundle SYNC-cCHUNK
                  holds a gzip stream of its own, and serves all renders of the Sync that have that text.
                items:
                  maxLength: 16
                  type: string
                maxItems: 4096
                type: array
                x-kubernetes-list-type: atomic
              data:
                description: Data is this part of the compressed render, in base64.
                type: string
              digest:
                description: Digest is the SHA-256 of the whole render before compression,
                  without its generated fields.
                maxLength: 64
                type: string
              format:
                description: |-
                  Format is the version of the encoding. In format 1, the data of all parts,
                  joined, is a gzip stream of JSON objects, one on each line. In format 2,
                  those objects lack their generated fields. In format 3 they are rendered with
                  stand-in answers, and follow a line with the files to render at delivery.
                  In format 4 the first part has no data, and the others are its chunks.
                format: int32
                minimum: 1
                type: integer
              generated:
                description: |-
                  Generated holds the fields that differ from render to render, compressed and
                  in base64. Only the first part has it, and only in format 2.
                type: string
              objects:
                description: Objects counts the objects of the whole render.
                format: int32
                type: integer
              parts:
                description: Parts counts the Bundles of the render. After the first,
                  NAME, come its chunks or else NAME-1, NAME-2 and so on.
                format: int32
                minimum: 1
                type: integer
              recipe:
                description: Recipe says that the text of format 4 is like that of
                  format 3, and not like that of format 1.
                type: boolean
            required:
            - data
            - digest
            - format
            - objects
            - parts
            type: object
            x-kubernetes-validations:
            - message: a Bundle is immutable
              rule: self == oldSelf
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
