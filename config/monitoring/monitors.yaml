apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: unirvqa-operator
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: unirvqa}
  podMetricsEndpoints:
    # These series carry the namespace of the object that they describe.
    - {port: metrics, honorLabels: true}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: unirvqa-endpoints
spec:
  namespaceSelector: {any: true}
  selector:
    matchExpressions: [{key: unirvqa.io/endpoint, operator: Exists}]
  podMetricsEndpoints:
    - port: http
      relabelings:
        - {sourceLabels: [__meta_kubernetes_pod_label_unirvqa_io_endpoint], targetLabel: name}
