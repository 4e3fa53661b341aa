# Nobody may name another as the author of an Intervention, unless they could act as that user anyway.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: nave-authors
spec:
  # The defaults are spelt out, or two tools that apply this would conflict.
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
    - apiGroups: [nave.dev]
      apiVersions: ["*"]
      resources: [interventions]
      operations: [CREATE, UPDATE]
      scope: "*"
  variables:
  - name: author
    expression: object.spec.?author.orValue('')
  - name: kept
    expression: oldObject != null && oldObject.spec.?author.orValue('') == variables.author
  validations:
  # Only the controller may write SyncReleases. It completes the rollbacks of others.
  - expression: >-
      variables.author in ['', request.userInfo.username] ||
      variables.kept && object.spec == oldObject.spec ||
      variables.kept && authorizer.group('nave.dev').resource('syncreleases').namespace(request.namespace).check('patch').allowed() ||
      authorizer.group('').resource('users').name(variables.author).check('impersonate').allowed()
    messageExpression: "'spec.author must be your own user name, ' + request.userInfo.username"
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: nave-authors
spec:
  policyName: nave-authors
  validationActions: [Deny]
