# Code generated from charts/unirvqa by `go generate ./...`. DO NOT EDIT.
# Rights in the namespaces that the operator serves.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: unirvqa-manager}
rules:
  - {apiGroups: [unirvqa.io], resources: [unirvqamodels, knowledgebases, endpoints], verbs: [list, watch]}
  - {apiGroups: [unirvqa.io], resources: [unirvqamodels/status, knowledgebases/status, endpoints/status], verbs: [update]}
  - {apiGroups: [apps], resources: [deployments], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [batch], resources: [jobs], verbs: [list, watch, create, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [secrets], verbs: [get]}
  - {apiGroups: [source.toolkit.fluxcd.io], resources: [gitrepositories, ocirepositories, buckets, externalartifacts], verbs: [get, list, watch]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: unirvqa-gateway}
rules:
  - {apiGroups: [unirvqa.io], resources: [endpoints], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [deployments], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [deployments/scale], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: unirvqa-store}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get]}
---
# Rights to what has no namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: unirvqa-manager-cluster}
rules:
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: unirvqa-gateway-cluster}
rules:
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: unirvqa-store-cluster}
rules:
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
---
# Rights in the operator's own namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: unirvqa-manager-own, namespace: unirvqa-system}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get, list]}
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [unirvqa-signing-key], verbs: [get]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [unirvqa-manager], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: unirvqa-gateway-own, namespace: unirvqa-system}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [unirvqa-signing-key], verbs: [get]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [unirvqa-gateway], verbs: [get, update]}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: unirvqa-manager
  namespace: unirvqa-system
  labels:
    app.kubernetes.io/name: unirvqa
    app.kubernetes.io/component: manager
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: unirvqa-manager-cluster}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unirvqa-manager-cluster}
subjects:
  - {kind: ServiceAccount, name: unirvqa-manager, namespace: unirvqa-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: unirvqa-manager}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unirvqa-manager}
subjects:
  - {kind: ServiceAccount, name: unirvqa-manager, namespace: unirvqa-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: unirvqa-manager-own, namespace: unirvqa-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: unirvqa-manager-own}
subjects:
  - {kind: ServiceAccount, name: unirvqa-manager, namespace: unirvqa-system}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: unirvqa-gateway
  namespace: unirvqa-system
  labels:
    app.kubernetes.io/name: unirvqa
    app.kubernetes.io/component: gateway
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: unirvqa-gateway-cluster}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unirvqa-gateway-cluster}
subjects:
  - {kind: ServiceAccount, name: unirvqa-gateway, namespace: unirvqa-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: unirvqa-gateway}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unirvqa-gateway}
subjects:
  - {kind: ServiceAccount, name: unirvqa-gateway, namespace: unirvqa-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: unirvqa-gateway-own, namespace: unirvqa-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: unirvqa-gateway-own}
subjects:
  - {kind: ServiceAccount, name: unirvqa-gateway, namespace: unirvqa-system}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: unirvqa-store
  namespace: unirvqa-system
  labels:
    app.kubernetes.io/name: unirvqa
    app.kubernetes.io/component: store
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: unirvqa-store-cluster}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unirvqa-store-cluster}
subjects:
  - {kind: ServiceAccount, name: unirvqa-store, namespace: unirvqa-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: unirvqa-store}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unirvqa-store}
subjects:
  - {kind: ServiceAccount, name: unirvqa-store, namespace: unirvqa-system}
---
# Roles for users. They join the cluster's own view, edit and admin roles.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: unirvqa-viewer
  labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
rules:
  - {apiGroups: [unirvqa.io], resources: [unirvqamodels, knowledgebases, endpoints], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: unirvqa-editor
  labels: {rbac.authorization.k8s.io/aggregate-to-edit: "true"}
rules:
  - apiGroups: [unirvqa.io]
    resources: [unirvqamodels, knowledgebases, endpoints]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: unirvqa-caller
  labels: {rbac.authorization.k8s.io/aggregate-to-edit: "true"}
rules:
  - {apiGroups: [unirvqa.io], resources: [endpoints/answer], verbs: [create]}
---
# No pod runs as this. `kubectl unirvqa` calls with its token for an administrator whose kubeconfig has none.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: unirvqa-caller
  namespace: unirvqa-system
  labels:
    app.kubernetes.io/name: unirvqa
    app.kubernetes.io/component: caller
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: unirvqa-caller-account}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: unirvqa-caller}
subjects:
  - {kind: ServiceAccount, name: unirvqa-caller, namespace: unirvqa-system}
