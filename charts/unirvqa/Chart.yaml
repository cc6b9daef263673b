apiVersion: v2
name: unirvqa
description: An operator for answering questions about photos from your own documents
type: application
version: 0.1.0
kubeVersion: ">=1.31.0-0"
