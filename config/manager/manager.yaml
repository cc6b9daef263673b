# Code generated from charts/unirvqa by `go generate ./...`. DO NOT EDIT.
apiVersion: v1
kind: ConfigMap
metadata:
  name: unirvqa-settings
  namespace: unirvqa-system
data:
  settings.yaml: |
    annotations: {}
    caBundle: ""
    fsGroup: 65532
    gpuImage: ""
    hubMirror: ""
    imagePullPolicy: IfNotPresent
    imagePullSecrets: []
    labels: {}
    otlpEndpoint: ""
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: unirvqa-manager
  namespace: unirvqa-system
  labels:
    app.kubernetes.io/name: unirvqa
    app.kubernetes.io/component: manager
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: unirvqa
      app.kubernetes.io/component: manager
  template:
    metadata:
      labels:
        app.kubernetes.io/name: unirvqa
        app.kubernetes.io/component: manager
      annotations:
        unirvqa.io/settings: "af5c2e69257f7c1f"
    spec:
      serviceAccountName: unirvqa-manager
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: manager
          image: "localhost/unirvqa:dev"
          imagePullPolicy: IfNotPresent
          command: [/usr/local/bin/manager]
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 50m
              memory: 128Mi
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
          volumeMounts:
            - {name: settings, mountPath: /etc/unirvqa, readOnly: true}
            - {name: store-token, mountPath: /var/run/secrets/unirvqa.io/store, readOnly: true}
          args:
            - controllers
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
          readinessProbe: {httpGet: {path: /readyz, port: probes}, periodSeconds: 2, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /healthz, port: probes}, timeoutSeconds: 5, failureThreshold: 6}
      volumes:
        - name: settings
          configMap:
            name: unirvqa-settings
        - name: store-token
          projected:
            sources:
              - serviceAccountToken: {audience: store.unirvqa.io, path: token, expirationSeconds: 3600}
