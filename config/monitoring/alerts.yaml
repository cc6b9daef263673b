apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: unirvqa
spec:
  groups:
    - name: unirvqa-objects
      rules:
        - alert: UniRVQAEndpointNotReady
          expr: unirvqa_condition{kind="Endpoint", type="Ready"} == 0
          for: 30m
          labels: {severity: critical}
          annotations:
            summary: "Endpoint {{ $labels.namespace }}/{{ $labels.name }} cannot answer."
        - alert: UniRVQAStalled
          expr: unirvqa_condition{type="Stalled"} == 1
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has failed; its Stalled condition says why."
        - alert: UniRVQAIndexBehind
          expr: unirvqa_index_age_seconds > 3600 and on (namespace, name) unirvqa_condition{kind="KnowledgeBase", type="Ready"} == 0
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: "KnowledgeBase {{ $labels.namespace }}/{{ $labels.name }} has lagged behind its sources for an hour."
    - name: unirvqa-traffic
      rules:
        - alert: UniRVQARequestsFailing
          expr: >-
            sum by (namespace, name) (rate(unirvqa_gateway_requests_total{code=~"5.."}[5m]))
            / sum by (namespace, name) (rate(unirvqa_gateway_requests_total[5m])) > 0.05
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: "Over 5% of the requests to {{ $labels.namespace }}/{{ $labels.name }} fail."
        - alert: UniRVQARequestsWaiting
          expr: sum by (namespace, name) (min_over_time(unirvqa_gateway_held_requests[2m])) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "Requests to {{ $labels.namespace }}/{{ $labels.name }} always wait for a pod; raise maxReplicas or add nodes."
        - alert: UniRVQASlowColdStarts
          expr: histogram_quantile(0.5, sum by (namespace, name, le) (rate(unirvqa_gateway_cold_start_seconds_bucket[6h]))) > 30
          labels: {severity: info}
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.name }} takes over 30 s to wake; set spec.cache or minReplicas."
    - name: unirvqa-operator
      rules:
        - alert: UniRVQANoManager
          expr: absent(leader_election_master_status{name="unirvqa-manager"} == 1)
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: No manager is working. Endpoints answer, but no change reaches them.
        - alert: UniRVQANoGateway
          expr: absent(unirvqa_gateway_leader == 1)
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: No gateway is running, or none can autoscale.
        - alert: UniRVQANoStore
          expr: absent(unirvqa_store_quota_bytes)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: The store is down, so no pod without a warm cache can start.
        - alert: UniRVQAStoreFailing
          expr: sum(rate(unirvqa_store_requests_total{code=~"5.."}[5m])) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: The store's volume or bucket fails or is full; its log has the cause.
        - alert: UniRVQAQuotaNearlyUsed
          expr: unirvqa_store_used_bytes / scalar(max(unirvqa_store_quota_bytes)) > 0.9
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: "The namespace with UID {{ $labels.namespace_uid }} has used over 90% of its quota in the store."
