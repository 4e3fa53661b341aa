# The command line names the author of its Interventions itself. This does so for those that are written otherwise.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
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
  matchConditions:
  - name: has-spec
    expression: has(object.spec)
  - name: changed
    expression: oldObject == null || object.spec != oldObject.spec
  - name: not-named-anew
    expression: >-
      object.spec.?author.orValue('') == '' || oldObject != null && object.spec.?author == oldObject.spec.?author
  # The controller sets `from` in the rollbacks of others.
  - name: not-completed-by-the-controller
    expression: >-
      oldObject == null || object.spec.?from == oldObject.spec.?from ||
      !authorizer.group('nave.dev').resource('syncreleases').namespace(request.namespace).check('patch').allowed()
  reinvocationPolicy: Never
  mutations:
  - patchType: JSONPatch
    jsonPatch:
      expression: "[JSONPatch{op: 'add', path: '/spec/author', value: request.userInfo.username}]"
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: nave-authors
spec:
  policyName: nave-authors
