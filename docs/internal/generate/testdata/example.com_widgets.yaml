apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets, shortNames: [wg]}
  scope: Cluster
  versions:
  - name: v1
    additionalPrinterColumns:
    - {name: Mode, type: string, jsonPath: .spec.mode}
    - {name: Size, type: string, jsonPath: .spec.size, priority: 1}
    schema:
      openAPIV3Schema:
        description: Widget is an example. It has a second sentence.
        type: object
        x-kubernetes-validations: [{rule: self == oldSelf, message: a Widget is immutable}]
        properties:
          apiVersion: {type: string}
          kind: {type: string}
          metadata: {type: object}
          spec:
            type: object
            required: [selector]
            properties:
              mode: {type: string, default: Fast, enum: [Fast, Safe], description: "Mode is a|b\nfor <name> and `<code>`."}
              size: {x-kubernetes-int-or-string: true, default: 1, x-kubernetes-validations: [{rule: self != 0}]}
              tags: {type: array, maxItems: 3, items: {type: string, pattern: ^(a|b)$}}
              vars: {type: object, additionalProperties: {type: string}}
              selector:
                type: object
                properties: {matchLabels: {type: object}, matchExpressions: {type: array}}
              overrides:
                type: array
                items:
                  type: object
                  properties:
                    part: &part
                      type: object
                      properties:
                        count: {type: integer, minimum: 0, maximum: 1000000}
                        name: {type: string, minLength: 1}
                        since: {type: string, format: date-time}
                    weight: {type: integer}
              part: *part
