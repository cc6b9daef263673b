# Installs the operator and then the samples from your copy of this repository.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: unirvqa
  namespace: flux-system
spec:
  url: https://git.example.org/platform/unirvqa.git
  ref: {branch: main}
  interval: 5m
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: unirvqa
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: unirvqa}
  path: ./config/default
  images:
    - {name: localhost/unirvqa, newName: registry.example.org/unirvqa, newTag: v1}
  interval: 10m
  prune: true
  wait: true
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: zoo
  namespace: flux-system
spec:
  dependsOn: [{name: unirvqa}]
  sourceRef: {kind: GitRepository, name: unirvqa}
  path: ./config/samples
  targetNamespace: default
  interval: 10m
  prune: true
  # Flux reads the conditions as they are. Allow for an import, a build, a gate and a canary.
  wait: true
  timeout: 20m
