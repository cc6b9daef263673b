{{- /* The cost limit of an expression allows it two authorization checks, so each named object has a rule of its own. */ -}}
{{- $byName := 8 -}}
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
    - expression: size(variables.configMaps) <= {{ $byName }} || variables.readsAll
      message: naming more than {{ $byName }} ConfigMaps takes the right to get every ConfigMap in the namespace
      reason: Forbidden
    - expression: >-
        size(variables.flux) <= {{ $byName }} ||
        authorizer.group('source.toolkit.fluxcd.io').resource('*').namespace(request.namespace).check('get').allowed()
      message: naming more than {{ $byName }} Flux sources takes the right to get every resource of source.toolkit.fluxcd.io in the namespace
      reason: Forbidden
    {{- range until $byName }}
    - expression: >-
        size(variables.configMaps) <= {{ . }} || variables.readsAll ||
        authorizer.group('').resource('configmaps').namespace(request.namespace).name(variables.configMaps[{{ . }}]).check('get').allowed()
      messageExpression: "'naming ConfigMap ' + variables.configMaps[{{ . }}] + ' takes the right to get it'"
      reason: Forbidden
    - expression: >-
        size(variables.flux) <= {{ . }} ||
        authorizer.group('source.toolkit.fluxcd.io').resource(variables.fluxResources[variables.flux[{{ . }}].kind])
        .namespace(request.namespace).name(variables.flux[{{ . }}].name).check('get').allowed()
      messageExpression: "'naming Flux source ' + string(variables.flux[{{ . }}].name) + ' takes the right to get it'"
      reason: Forbidden
    {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: unirvqa-references}
spec:
  policyName: unirvqa-references
  validationActions: [Deny]
