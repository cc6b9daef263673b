{{- $store := list . "store" -}}
{{- $credentials := .Values.store.credentialsSecret -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "metadata" $store | nindent 2 }}
spec:
  selector:
    {{- include "selector" $store | nindent 4 }}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "metadata" $store | nindent 2 }}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels:
      {{- include "selector" $store | nindent 6 }}
  template:
    {{- include "pod" $store | nindent 4 }}
      containers:
        - {{ include "container" $store | indent 10 | trim }}
            - {name: data, mountPath: /var/lib/unirvqa}
            {{- if $credentials }}
            - {name: credentials, mountPath: /etc/unirvqa-bucket, readOnly: true}
          envFrom:
            - secretRef: {name: {{ quote $credentials }}}
            {{- end }}
          args:
            - store
            - --manager-account=$(POD_NAMESPACE):unirvqa-manager
            - --quota={{ .Values.store.quota }}
            {{- with .Values.store.bucket }}
            - {{ printf "--bucket=%s" . | quote }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 8081}
          readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 2, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 5, failureThreshold: 6}
      volumes:
        {{- include "settingsVolume" . | nindent 8 }}
        - name: data
          {{- with .Values.store.claimName }}
          persistentVolumeClaim: {claimName: {{ quote . }}}
          {{- else }}
          emptyDir: {}
          {{- end }}
        {{- if $credentials }}
        - name: credentials
          secret: {secretName: {{ quote $credentials }}}
        {{- end }}
