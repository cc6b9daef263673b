{{- $gateway := list . "gateway" -}}
{{- $tls := .Values.gateway.tlsSecret -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "metadata" $gateway | nindent 2 }}
spec:
  type: {{ .Values.gateway.serviceType }}
  selector:
    {{- include "selector" $gateway | nindent 4 }}
  ports:
    {{- if $tls }}
    - {name: https, port: 443, targetPort: http, appProtocol: https}
    {{- else }}
    - {name: http, port: 80, targetPort: http}
    {{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "metadata" $gateway | nindent 2 }}
spec:
  replicas: {{ .Values.gateway.replicas }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      {{- include "selector" $gateway | nindent 6 }}
  template:
    {{- include "pod" $gateway | nindent 4 }}
      terminationGracePeriodSeconds: 150
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "selector" $gateway | nindent 14 }}
      containers:
        - {{ include "container" $gateway | indent 10 | trim }}
            {{- if $tls }}
            - {name: tls, mountPath: /etc/unirvqa-tls, readOnly: true}
            {{- end }}
          args:
            - gateway
            {{- with .Values.namespaces }}
            - --watch-namespaces={{ join "," . }}
            {{- end }}
            {{- with .Values.gateway.trustedProxies }}
            - --trusted-proxies={{ join "," . }}
            {{- end }}
            {{- if $tls }}
            - --tls-cert-file=/etc/unirvqa-tls/tls.crt
            - --tls-key-file=/etc/unirvqa-tls/tls.key
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 8081}
          startupProbe: {httpGet: {path: /healthz, port: metrics}, periodSeconds: 1, timeoutSeconds: 5, failureThreshold: 300}
          readinessProbe: {httpGet: {path: /readyz, port: metrics}, periodSeconds: 2, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 5, failureThreshold: 6}
      volumes:
        {{- include "settingsVolume" . | nindent 8 }}
        {{- if $tls }}
        - name: tls
          secret: {secretName: {{ quote $tls }}}
        {{- end }}
{{- if gt (int .Values.gateway.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "metadata" $gateway | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "selector" $gateway | nindent 6 }}
{{- end }}
