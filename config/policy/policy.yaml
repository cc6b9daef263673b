# Code generated from charts/unirvqa by `go generate ./...`. DO NOT EDIT.
# The operator acts on what an object names. Whoever writes the object must have those rights already.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: unirvqa-references}
spec:
  failurePolicy: Fail
  # The defaults are spelt out, or a GitOps tool would see them as drift.
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - apiGroups: [unirvqa.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [unirvqamodels, knowledgebases, endpoints]
        scope: "*"
  matchConditions:
    - name: spec-changes
      expression: oldObject == null || object.spec != oldObject.spec
  variables:
    - name: needsPods
      expression: >-
        ['import', 'build', 'pod'].exists(f, f in object.spec &&
        ('serviceAccountName' in object.spec[f] || 'image' in object.spec[f])) ||
        has(object.spec.cache) ||
        object.spec.?source.?volume.hasValue() ||
        object.spec.?source.?huggingFace.?secretRef.hasValue() ||
        object.spec.?auth.?apiKeySecretRef.hasValue()
    - name: configMaps
      expression: >-
        (object.spec.?sources.orValue([]) + (has(object.spec.gate) ? [object.spec.gate] : []))
        .filter(s, has(s.configMap)).map(s, string(s.configMap.name))
    - name: readsAll
      expression: authorizer.group('').resource('configmaps').namespace(request.namespace).check('get').allowed()
  validations:
    - expression: >-
        !variables.needsPods || authorizer.group('').resource('pods').namespace(request.namespace).check('create').allowed()
      message: naming a Secret, ServiceAccount, claim or image takes the right to create pods in the namespace
      reason: Forbidden
    - expression: size(variables.configMaps) <= 8 || variables.readsAll
      message: naming more than 8 ConfigMaps takes the right to get every ConfigMap in the namespace
      reason: Forbidden
    - expression: >-
        size(variables.configMaps) <= 0 || variables.readsAll ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.configMaps[0]).check('get').allowed()
      messageExpression: "'naming ConfigMap ' + variables.configMaps[0] + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.configMaps) <= 1 || variables.readsAll ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.configMaps[1]).check('get').allowed()
      messageExpression: "'naming ConfigMap ' + variables.configMaps[1] + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.configMaps) <= 2 || variables.readsAll ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.configMaps[2]).check('get').allowed()
      messageExpression: "'naming ConfigMap ' + variables.configMaps[2] + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.configMaps) <= 3 || variables.readsAll ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.configMaps[3]).check('get').allowed()
      messageExpression: "'naming ConfigMap ' + variables.configMaps[3] + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.configMaps) <= 4 || variables.readsAll ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.configMaps[4]).check('get').allowed()
      messageExpression: "'naming ConfigMap ' + variables.configMaps[4] + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.configMaps) <= 5 || variables.readsAll ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.configMaps[5]).check('get').allowed()
      messageExpression: "'naming ConfigMap ' + variables.configMaps[5] + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.configMaps) <= 6 || variables.readsAll ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.configMaps[6]).check('get').allowed()
      messageExpression: "'naming ConfigMap ' + variables.configMaps[6] + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.configMaps) <= 7 || variables.readsAll ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.configMaps[7]).check('get').allowed()
      messageExpression: "'naming ConfigMap ' + variables.configMaps[7] + ' takes the right to get it'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: unirvqa-references}
spec:
  policyName: unirvqa-references
  validationActions: [Deny]
