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
    - name: places
      expression: >-
        object.spec.?sources.orValue([]) + ['source', 'gate'].filter(f, f in object.spec).map(f, object.spec[f])
    - name: needsPods
      expression: >-
        ['import', 'build', 'pod'].exists(f, f in object.spec &&
        ('serviceAccountName' in object.spec[f] || 'image' in object.spec[f])) ||
        has(object.spec.cache) ||
        object.spec.?auth.?apiKeySecretRef.hasValue() ||
        variables.places.exists(p, has(p.volume) || p.?bucket.?workloadIdentity.orValue(false) == true ||
        ['huggingFace', 'git', 'bucket', 'http', 'oci'].exists(k, k in p && 'secretRef' in p[k]))
    - name: configMaps
      expression: variables.places.filter(p, has(p.configMap)).map(p, string(p.configMap.name))
    - name: readsAll
      expression: authorizer.group('').resource('configmaps').namespace(request.namespace).check('get').allowed()
    - name: flux
      expression: variables.places.filter(p, has(p.flux)).map(p, p.flux)
    - name: fluxResources
      expression: >-
        {'GitRepository': 'gitrepositories', 'OCIRepository': 'ocirepositories', 'Bucket': 'buckets', 'ExternalArtifact': 'externalartifacts'}
  validations:
    - expression: >-
        !variables.needsPods || authorizer.group('').resource('pods').namespace(request.namespace).check('create').allowed()
      message: naming a Secret, ServiceAccount, claim, image or workload identity takes the right to create pods in the namespace
      reason: Forbidden
    - expression: size(variables.configMaps) <= 8 || variables.readsAll
      message: naming more than 8 ConfigMaps takes the right to get every ConfigMap in the namespace
      reason: Forbidden
    - expression: >-
        size(variables.flux) <= 8 ||
        authorizer.group('source.toolkit.fluxcd.io').resource('*').namespace(request.namespace).check('get').allowed()
      message: naming more than 8 Flux sources takes the right to get every resource of source.toolkit.fluxcd.io in the namespace
      reason: Forbidden
    - expression: >-
        size(variables.configMaps) <= 0 || variables.readsAll ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.configMaps[0]).check('get').allowed()
      messageExpression: "'naming ConfigMap ' + variables.configMaps[0] + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.flux) <= 0 ||
        authorizer.group('source.toolkit.fluxcd.io').resource(variables.fluxResources[variables.flux[0].kind])
        .namespace(request.namespace).name(variables.flux[0].name).check('get').allowed()
      messageExpression: "'naming Flux source ' + string(variables.flux[0].name) + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.configMaps) <= 1 || variables.readsAll ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.configMaps[1]).check('get').allowed()
      messageExpression: "'naming ConfigMap ' + variables.configMaps[1] + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.flux) <= 1 ||
        authorizer.group('source.toolkit.fluxcd.io').resource(variables.fluxResources[variables.flux[1].kind])
        .namespace(request.namespace).name(variables.flux[1].name).check('get').allowed()
      messageExpression: "'naming Flux source ' + string(variables.flux[1].name) + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.configMaps) <= 2 || variables.readsAll ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.configMaps[2]).check('get').allowed()
      messageExpression: "'naming ConfigMap ' + variables.configMaps[2] + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.flux) <= 2 ||
        authorizer.group('source.toolkit.fluxcd.io').resource(variables.fluxResources[variables.flux[2].kind])
        .namespace(request.namespace).name(variables.flux[2].name).check('get').allowed()
      messageExpression: "'naming Flux source ' + string(variables.flux[2].name) + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.configMaps) <= 3 || variables.readsAll ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.configMaps[3]).check('get').allowed()
      messageExpression: "'naming ConfigMap ' + variables.configMaps[3] + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.flux) <= 3 ||
        authorizer.group('source.toolkit.fluxcd.io').resource(variables.fluxResources[variables.flux[3].kind])
        .namespace(request.namespace).name(variables.flux[3].name).check('get').allowed()
      messageExpression: "'naming Flux source ' + string(variables.flux[3].name) + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.configMaps) <= 4 || variables.readsAll ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.configMaps[4]).check('get').allowed()
      messageExpression: "'naming ConfigMap ' + variables.configMaps[4] + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.flux) <= 4 ||
        authorizer.group('source.toolkit.fluxcd.io').resource(variables.fluxResources[variables.flux[4].kind])
        .namespace(request.namespace).name(variables.flux[4].name).check('get').allowed()
      messageExpression: "'naming Flux source ' + string(variables.flux[4].name) + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.configMaps) <= 5 || variables.readsAll ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.configMaps[5]).check('get').allowed()
      messageExpression: "'naming ConfigMap ' + variables.configMaps[5] + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.flux) <= 5 ||
        authorizer.group('source.toolkit.fluxcd.io').resource(variables.fluxResources[variables.flux[5].kind])
        .namespace(request.namespace).name(variables.flux[5].name).check('get').allowed()
      messageExpression: "'naming Flux source ' + string(variables.flux[5].name) + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.configMaps) <= 6 || variables.readsAll ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.configMaps[6]).check('get').allowed()
      messageExpression: "'naming ConfigMap ' + variables.configMaps[6] + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.flux) <= 6 ||
        authorizer.group('source.toolkit.fluxcd.io').resource(variables.fluxResources[variables.flux[6].kind])
        .namespace(request.namespace).name(variables.flux[6].name).check('get').allowed()
      messageExpression: "'naming Flux source ' + string(variables.flux[6].name) + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.configMaps) <= 7 || variables.readsAll ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.configMaps[7]).check('get').allowed()
      messageExpression: "'naming ConfigMap ' + variables.configMaps[7] + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.flux) <= 7 ||
        authorizer.group('source.toolkit.fluxcd.io').resource(variables.fluxResources[variables.flux[7].kind])
        .namespace(request.namespace).name(variables.flux[7].name).check('get').allowed()
      messageExpression: "'naming Flux source ' + string(variables.flux[7].name) + ' takes the right to get it'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: unirvqa-references}
spec:
  policyName: unirvqa-references
  validationActions: [Deny]
