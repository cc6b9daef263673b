# Install with gateway.url set to https://vqa.example.org, so that status.url shows it,
# and with gateway.trustedProxies set to the network of the Gateway's proxies.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: unirvqa
  namespace: unirvqa-system
spec:
  # Your Gateway. Its listener must allow routes from this namespace.
  parentRefs:
    - {name: public, namespace: gateways}
  hostnames: [vqa.example.org]
  rules:
    # A path of /NAMESPACE/NAME/ exposes one Endpoint alone.
    - matches:
        - path: {type: PathPrefix, value: /}
      # Longer than traffic.holdTimeout, so that a request outlasts a cold start.
      timeouts: {request: 180s}
      backendRefs:
        - {name: unirvqa-gateway, port: 80}
