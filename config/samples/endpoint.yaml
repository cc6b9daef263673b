apiVersion: unirvqa.io/v1alpha1
kind: Endpoint
metadata:
  name: zoo
spec:
  modelRef: {name: base}
  knowledgeBaseRefs: [{name: zoo}]
  retrieval: {mode: Adaptive, topK: 5}
  scaling: {minReplicas: 0, maxReplicas: 2}
