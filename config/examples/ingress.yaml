# Install with gateway.url set to https://vqa.example.org, so that status.url shows it,
# and with gateway.trustedProxies set to the ingress controller's network.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: unirvqa
  namespace: unirvqa-system
  annotations:
    # Any controller must let a photo through, and wait longer than traffic.holdTimeout.
    nginx.ingress.kubernetes.io/proxy-body-size: 96m
    nginx.ingress.kubernetes.io/proxy-read-timeout: "180"
spec:
  ingressClassName: nginx
  tls:
    - {hosts: [vqa.example.org], secretName: vqa-tls}
  rules:
    - host: vqa.example.org
      http:
        paths:
          # A path of /NAMESPACE/NAME/ exposes one Endpoint alone.
          - path: /
            pathType: Prefix
            backend:
              service: {name: unirvqa-gateway, port: {name: http}}
