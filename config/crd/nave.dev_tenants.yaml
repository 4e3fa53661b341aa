---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: tenants.nave.dev
spec:
  group: nave.dev
  names:
    categories:
    - nave
    kind: Tenant
    listKind: TenantList
    plural: tenants
    singular: tenant
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.serviceAccount.namespace
      name: Account-Namespace
      type: string
    - jsonPath: .spec.serviceAccount.name
      name: Account
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Tenant lets the Syncs of one hub namespace, the one with the Tenant's name,
          reach some clusters as one ServiceAccount, and fetch from some hosts. Deleting
          it stops their fetches and their delivery, and leaves the clusters as they are.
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
            description: TenantSpec says where a tenant may fetch from, where it may
              deliver, and as whom.
            properties:
              allowedHosts:
                description: |-
                  AllowedHosts are the only hosts that the hub connects to for the tenant: for
                  its sources, their proxies and commit statuses, and its remote inputs,
                  redirects included. Without any, nothing is fetched. Each is a name, an IP
                  address, `*.example.com` or `*`, followed by `:port` unless any port will do.
                items:
                  maxLength: 262
                  pattern: ^(\*|(\*\.)?[\w-]+(\.[\w-]+)*\.?|\[[0-9A-Fa-f:.]+\])(:[1-9][0-9]{0,4})?$
                  type: string
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              clusterSelector:
                description: ClusterSelector selects the SpokeClusters that the tenant
                  may reach. {} selects all.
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
              serviceAccount:
                description: |-
                  ServiceAccount is the account on each spoke that Nave impersonates for
                  the tenant's objects. The spoke's RBAC decides what it may do.
                properties:
                  name:
                    description: Name is the account's name.
                    pattern: ^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$
                    type: string
                  namespace:
                    description: Namespace is the account's namespace.
                    pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                    type: string
                required:
                - name
                - namespace
                type: object
            required:
            - clusterSelector
            - serviceAccount
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
