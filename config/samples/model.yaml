apiVersion: unirvqa.io/v1alpha1
kind: UniRVQAModel
metadata:
  name: base
spec:
  preset: base
