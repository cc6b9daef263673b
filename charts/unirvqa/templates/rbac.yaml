{{- define "binding" -}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ index . 2 }}, name: unirvqa-{{ index . 1 }}{{ index . 3 }}}
subjects:
  - {kind: ServiceAccount, name: unirvqa-{{ index . 1 }}, namespace: {{ (index . 0).Release.Namespace }}}
{{- end -}}

# Rights in the namespaces that the operator serves.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: unirvqa-manager}
rules:
  - {apiGroups: [unirvqa.io], resources: [unirvqamodels, knowledgebases, endpoints], verbs: [list, watch]}
  - {apiGroups: [unirvqa.io], resources: [unirvqamodels/status, knowledgebases/status, endpoints/status], verbs: [update]}
  - {apiGroups: [apps], resources: [deployments], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [batch], resources: [jobs], verbs: [list, watch, create, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [secrets], verbs: [get]}
  - {apiGroups: [source.toolkit.fluxcd.io], resources: [gitrepositories, ocirepositories, buckets, externalartifacts], verbs: [get, list, watch]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: unirvqa-gateway}
rules:
  - {apiGroups: [unirvqa.io], resources: [endpoints], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [deployments], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [deployments/scale], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: unirvqa-store}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get]}
---
# Rights to what has no namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: unirvqa-manager-cluster}
rules:
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: unirvqa-gateway-cluster}
rules:
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: unirvqa-store-cluster}
rules:
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
---
# Rights in the operator's own namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: unirvqa-manager-own, namespace: {{ .Release.Namespace }}}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get, list]}
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [unirvqa-signing-key], verbs: [get]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [unirvqa-manager], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: unirvqa-gateway-own, namespace: {{ .Release.Namespace }}}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [unirvqa-signing-key], verbs: [get]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [unirvqa-gateway], verbs: [get, update]}
{{- range $component := list "manager" "gateway" "store" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "metadata" (list $ $component) | nindent 2 }}
  {{- with (index $.Values $component).serviceAccountAnnotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: unirvqa-{{ $component }}-cluster}
{{ include "binding" (list $ $component "ClusterRole" "-cluster") }}
{{- range $.Values.namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: unirvqa-{{ $component }}, namespace: {{ quote . }}}
{{ include "binding" (list $ $component "ClusterRole" "") }}
{{- else }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: unirvqa-{{ $component }}}
{{ include "binding" (list $ $component "ClusterRole" "") }}
{{- end }}
{{- if ne $component "store" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: unirvqa-{{ $component }}-own, namespace: {{ $.Release.Namespace }}}
{{ include "binding" (list $ $component "Role" "-own") }}
{{- end }}
{{- end }}
---
# Roles for users. They join the cluster's own view, edit and admin roles.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: unirvqa-viewer
  labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
rules:
  - {apiGroups: [unirvqa.io], resources: [unirvqamodels, knowledgebases, endpoints], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: unirvqa-editor
  labels: {rbac.authorization.k8s.io/aggregate-to-edit: "true"}
rules:
  - apiGroups: [unirvqa.io]
    resources: [unirvqamodels, knowledgebases, endpoints]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: unirvqa-caller
  labels: {rbac.authorization.k8s.io/aggregate-to-edit: "true"}
rules:
  - {apiGroups: [unirvqa.io], resources: [endpoints/answer], verbs: [create]}
---
# No pod runs as this. `kubectl unirvqa` calls with its token for an administrator whose kubeconfig has none.
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "metadata" (list . "caller") | nindent 2 }}
automountServiceAccountToken: false
{{- range .Values.namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: unirvqa-caller-account, namespace: {{ quote . }}}
{{ include "binding" (list $ "caller" "ClusterRole" "") }}
{{- else }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: unirvqa-caller-account}
{{ include "binding" (list $ "caller" "ClusterRole" "") }}
{{- end }}
