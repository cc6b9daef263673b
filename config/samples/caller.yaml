# `kubectl create token zoo-caller` gives a token that may call the Endpoint zoo.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: zoo-caller
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: zoo-caller
rules:
  - apiGroups: [unirvqa.io]
    resources: [endpoints/answer]
    resourceNames: [zoo]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: zoo-caller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: zoo-caller}
subjects:
  - {kind: ServiceAccount, name: zoo-caller}
