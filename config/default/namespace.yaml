# Code generated from charts/unirvqa by `go generate ./...`. DO NOT EDIT.
apiVersion: v1
kind: Namespace
metadata:
  name: unirvqa-system
  labels: {pod-security.kubernetes.io/enforce: restricted}
