apiVersion: v1
kind: ConfigMap
metadata:
  name: unirvqa-settings
  namespace: {{ .Release.Namespace }}
data:
  settings.yaml: |
    {{- include "settings" . | nindent 4 }}
  {{- with .Values.caBundle }}
  ca.pem: {{ quote . }}
  {{- end }}
---
{{- $manager := list . "manager" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "metadata" $manager | nindent 2 }}
spec:
  replicas: {{ .Values.manager.replicas }}
  selector:
    matchLabels:
      {{- include "selector" $manager | nindent 6 }}
  template:
    {{- include "pod" $manager | nindent 4 }}
      containers:
        - {{ include "container" $manager | indent 10 | trim }}
            - {name: store-token, mountPath: /var/run/secrets/unirvqa.io/store, readOnly: true}
          args:
            - controllers
            {{- with .Values.namespaces }}
            - --watch-namespaces={{ join "," . }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
          readinessProbe: {httpGet: {path: /readyz, port: probes}, periodSeconds: 2, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /healthz, port: probes}, timeoutSeconds: 5, failureThreshold: 6}
      volumes:
        {{- include "settingsVolume" . | nindent 8 }}
        - name: store-token
          projected:
            sources:
              - serviceAccountToken: {audience: store.unirvqa.io, path: token, expirationSeconds: 3600}
