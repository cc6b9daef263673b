# For the Prometheus Operator, and for Grafana's dashboard sidecar.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: unirvqa-system
resources:
  - monitors.yaml
  - alerts.yaml
configMapGenerator:
  - name: unirvqa-dashboard
    files: [unirvqa.json=dashboard.json]
    options:
      disableNameSuffixHash: true
      labels: {grafana_dashboard: "1"}
