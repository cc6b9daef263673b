# Code generated from charts/unirvqa by `go generate ./...`. DO NOT EDIT.
apiVersion: v1
kind: Service
metadata:
  name: unirvqa-gateway
  namespace: unirvqa-system
  labels:
    app.kubernetes.io/name: unirvqa
    app.kubernetes.io/component: gateway
spec:
  type: ClusterIP
  selector:
    app.kubernetes.io/name: unirvqa
    app.kubernetes.io/component: gateway
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: unirvqa-gateway
  namespace: unirvqa-system
  labels:
    app.kubernetes.io/name: unirvqa
    app.kubernetes.io/component: gateway
spec:
  replicas: 1
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: unirvqa
      app.kubernetes.io/component: gateway
  template:
    metadata:
      labels:
        app.kubernetes.io/name: unirvqa
        app.kubernetes.io/component: gateway
      annotations:
        unirvqa.io/settings: "af5c2e69257f7c1f"
    spec:
      serviceAccountName: unirvqa-gateway
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      terminationGracePeriodSeconds: 150
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: unirvqa
              app.kubernetes.io/component: gateway
      containers:
        - name: gateway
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
              memory: 1Gi
            requests:
              cpu: 100m
              memory: 128Mi
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
          volumeMounts:
            - {name: settings, mountPath: /etc/unirvqa, readOnly: true}
          args:
            - gateway
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 8081}
          startupProbe: {httpGet: {path: /healthz, port: metrics}, periodSeconds: 1, timeoutSeconds: 5, failureThreshold: 300}
          readinessProbe: {httpGet: {path: /readyz, port: metrics}, periodSeconds: 2, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 5, failureThreshold: 6}
      volumes:
        - name: settings
          configMap:
            name: unirvqa-settings
