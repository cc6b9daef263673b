# Code generated from charts/unirvqa by `go generate ./...`. DO NOT EDIT.
apiVersion: v1
kind: Service
metadata:
  name: unirvqa-store
  namespace: unirvqa-system
  labels:
    app.kubernetes.io/name: unirvqa
    app.kubernetes.io/component: store
spec:
  selector:
    app.kubernetes.io/name: unirvqa
    app.kubernetes.io/component: store
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: unirvqa-store
  namespace: unirvqa-system
  labels:
    app.kubernetes.io/name: unirvqa
    app.kubernetes.io/component: store
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels:
      app.kubernetes.io/name: unirvqa
      app.kubernetes.io/component: store
  template:
    metadata:
      labels:
        app.kubernetes.io/name: unirvqa
        app.kubernetes.io/component: store
      annotations:
        unirvqa.io/settings: "af5c2e69257f7c1f"
    spec:
      serviceAccountName: unirvqa-store
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: store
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
              cpu: 50m
              memory: 128Mi
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
          volumeMounts:
            - {name: settings, mountPath: /etc/unirvqa, readOnly: true}
            - {name: data, mountPath: /var/lib/unirvqa}
          args:
            - store
            - --manager-account=$(POD_NAMESPACE):unirvqa-manager
            - --quota=50Gi
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 8081}
          readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 2, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 5, failureThreshold: 6}
      volumes:
        - name: settings
          configMap:
            name: unirvqa-settings
        - name: data
          emptyDir: {}
