# docs/kubernetes.md says how to use this chart, and what has not been run.

image:
  repository: ""                # required: where you pushed the image that the Dockerfile builds
  tag: ""                       # the chart's appVersion unless given
  pullSecrets: []               # such as [{name: registry}]

# Lines for sluice.conf: queues, sinks, access rules. They come after the chart's own, and so override them.
config: ""

# A Secret that you create, named as the release's objects are unless given. It is mounted at /etc/sluice/secret.
#   api_keys.txt     key:secret[:role] lines. In a cluster one must be an administrator's, for the drain before a stop
#   users.txt        MQTT users, from `sluice user add`
#   cluster-secret   for a cluster
secretName: ""

# A Secret whose keys become environment variables, for ${DB_PASSWORD} and the like in config.
envSecretName: ""

mqtt:
  usersFile: true               # false if logins come from `authentication` in config, or there are none
  allowAnonymous: false

logFormat: json

cluster:
  enabled: false
  replicas: 3
  kafkaBootstrapServers: ""     # required: "kafka-0.kafka:9092,kafka-1.kafka:9092"
  replicationFactor: 3
  drainSeconds: 120             # how long a stopping node may take to hand its shards over

storage:
  size: 10Gi
  className: ""                 # a block volume, not NFS; the cluster's default unless given

service:
  type: ClusterIP
  annotations: {}
  extraPorts: []                # for listeners in config, such as [{name: mqtts, port: 8883}]

# RocksDB's cache and the network's buffers come on top of the heap.
javaOptions: -XX:MaxRAMPercentage=50
resources:
  requests: {cpu: 500m, memory: 1536Mi}
  limits: {memory: 1536Mi}
nodeSelector: {}
tolerations: []

# A ServiceMonitor for the Prometheus Operator. It logs in with the Secret's metrics-key and metrics-secret,
# which must match a line of api_keys.txt such as prometheus:SECRET:viewer:monitoring.
prometheus:
  enabled: false
  labels: {}                    # those by which your Prometheus selects ServiceMonitors

# A KEDA ScaledObject for each Deployment of workers in this namespace.
keda:
  prometheusUrl: ""             # required with workers: http://prometheus.monitoring.svc:9090
  workers: []
  # - {deployment: orders-worker, queue: orders, group: default, consumersPerPod: 1, minReplicas: 1, maxReplicas: 50}
