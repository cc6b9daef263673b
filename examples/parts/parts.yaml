apiVersion: unirvqa.io/v1alpha1
kind: UniRVQAModel
metadata:
  name: base
spec:
  preset: base
---
apiVersion: unirvqa.io/v1alpha1
kind: KnowledgeBase
metadata:
  name: parts
spec:
  modelRef: {name: base}
  sources:
    - name: catalogue
      configMap: {name: parts-catalogue}
---
apiVersion: unirvqa.io/v1alpha1
kind: Endpoint
metadata:
  name: parts
spec:
  modelRef: {name: base}
  knowledgeBaseRefs: [{name: parts}]
  retrieval: {mode: Always, groundedOnly: true}
  scaling: {minReplicas: 0, maxReplicas: 2}
