# Runs as many workers as the group needs to meet its deadline: sluice group edit orders --deadline 30s
# Without a deadline, it runs enough to keep up with arrivals. The threshold is the consumers in one pod.
# Unlike the lag, this figure does not rise while a failing or saturated downstream, or a rate limit, is the bottleneck.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: orders-worker
spec:
  scaleTargetRef:
    name: orders-worker
  minReplicaCount: 1
  maxReplicaCount: 50
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring.svc:9090
        query: max(sluice_group_consumers_needed{queue="orders", group="default"})
        threshold: "1"
        # A server that cannot be scraped must not read as "no workers needed".
        ignoreNullValues: "false"
