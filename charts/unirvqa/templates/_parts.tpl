{{/* Each takes a list of the root context and a component's name. */}}

{{- define "selector" -}}
app.kubernetes.io/name: unirvqa
app.kubernetes.io/component: {{ index . 1 }}
{{- end }}

{{- define "metadata" -}}
name: unirvqa-{{ index . 1 }}
namespace: {{ (index . 0).Release.Namespace }}
labels:
  {{- include "selector" . | nindent 2 }}
{{- end }}

{{/* A pod template up to its containers. */}}
{{- define "pod" -}}
{{- $values := (index . 0).Values -}}
metadata:
  labels:
    {{- include "selector" . | nindent 4 }}
    {{- with omit $values.labels "app.kubernetes.io/name" "app.kubernetes.io/component" }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  annotations:
    unirvqa.io/settings: {{ include "settings" (index . 0) | sha256sum | trunc 16 | quote }}
    {{- with $values.annotations }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  serviceAccountName: unirvqa-{{ index . 1 }}
  enableServiceLinks: false
  securityContext:
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
    {{- if and (eq (index . 1) "store") $values.store.claimName $values.fsGroup }}
    fsGroup: {{ int64 $values.fsGroup }}
    fsGroupChangePolicy: OnRootMismatch
    {{- end }}
  {{- with $values.imagePullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  {{- with $values.nodeSelector }}
  nodeSelector:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- with $values.tolerations }}
  tolerations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{/* A container, but for its arguments, ports and probes. It ends inside volumeMounts. */}}
{{- define "container" -}}
{{- $values := (index . 0).Values -}}
{{- $component := index . 1 -}}
name: {{ $component }}
image: {{ quote $values.image }}
imagePullPolicy: {{ $values.imagePullPolicy }}
command: [/usr/local/bin/manager]
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
resources:
  {{- toYaml (index $values $component).resources | nindent 2 }}
env:
  - name: POD_NAME
    valueFrom: {fieldRef: {fieldPath: metadata.name}}
  - name: POD_NAMESPACE
    valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
  {{- if or $values.proxy.http $values.proxy.https }}
  - {name: HTTP_PROXY, value: {{ $values.proxy.http | replace "$" "$$" | quote }}}
  - {name: HTTPS_PROXY, value: {{ $values.proxy.https | replace "$" "$$" | quote }}}
  - {name: NO_PROXY, value: {{ printf "$(KUBERNETES_SERVICE_HOST),%s" (include "noProxy" (index . 0)) | quote }}}
  {{- end }}
  {{- if $values.caBundle }}
  - {name: SSL_CERT_DIR, value: "/etc/unirvqa/ca:/etc/ssl/certs"}
  {{- end }}
  {{- if and $values.otlpEndpoint (eq $component "gateway") }}
  - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: {{ quote $values.otlpEndpoint }}}
  {{- end }}
volumeMounts:
  - {name: settings, mountPath: /etc/unirvqa, readOnly: true}
{{- end }}

{{/* The rest take the root context. */}}

{{- define "settingsVolume" -}}
- name: settings
  configMap:
    name: unirvqa-settings
    {{- if .Values.caBundle }}
    items:
      - {key: settings.yaml, path: settings.yaml}
      - {key: ca.pem, path: ca/ca.pem}
    {{- end }}
{{- end }}

{{- define "noProxy" -}}
{{ list ".svc" ".cluster.local" ".cluster.local." .Values.proxy.noProxy | compact | join "," }}
{{- end }}

{{- define "settings" -}}
{{- $settings := pick .Values "gpuImage" "imagePullPolicy" "imagePullSecrets" "labels" "annotations" "caBundle" "hubMirror" "otlpEndpoint" }}
{{- if or .Values.proxy.http .Values.proxy.https }}
{{- $_ := set $settings "proxy" (dict "http" .Values.proxy.http "https" .Values.proxy.https "noProxy" (include "noProxy" .)) }}
{{- end }}
{{- if .Values.fsGroup }}
{{- $_ := set $settings "fsGroup" (int64 .Values.fsGroup) }}
{{- end }}
{{- if or .Values.gateway.url .Values.gateway.tlsSecret }}
{{- $_ := set $settings "gatewayURL" (default (printf "https://unirvqa-gateway.%s.svc" .Release.Namespace) .Values.gateway.url) }}
{{- end }}
{{- toYaml $settings }}
{{- end }}
