images:
  # Where you pushed mindgate-gateway, mindgate-export and mindgate-triton. Required.
  registry: ""
  # The chart's appVersion by default.
  tag: ""
  pullSecrets: []

# Mutual TLS on both hops. All but clientCaSecret are required, unless trustMesh is set.
tls:
  # tls.crt and tls.key, for the name that clients call.
  gatewaySecret: ""
  # ca.crt, the authorities that sign clients. By default it is taken from gatewaySecret.
  clientCaSecret: ""
  # The client identities to admit.
  allowedClients: []
  # tls.crt, tls.key and ca.crt for both ends of the inner hop. The certificate names
  # RELEASE-triton, and is good for a server and for a client.
  tritonSecret: ""
  # Plaintext on both hops, for a service mesh that encrypts and authenticates every call.
  trustMesh: false

gateway:
  serviceType: ClusterIP
  # A port, such as 8443, for JSON and FHIR over HTTP, under the same TLS. 0 leaves HTTP off.
  httpPort: 0
  # A ConfigMap of your own questionnaires, each as ID.toml. Restart the gateways after a change.
  instrumentsConfigMap: ""
  # Further options of `mindgate serve`. Each replaces any that the chart sets.
  env:
    # One for each core. A worker feeds Triton about 1,000 interviews a second.
    MINDGATE_WORKERS: 2
  resources:
    requests: {cpu: 2, memory: 1Gi}
    limits: {memory: 2Gi}
  minReplicas: 2
  maxReplicas: 10
  targetCpuPercent: 60
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

triton:
  resources:
    requests: {cpu: 2, memory: 6Gi}
    limits: {memory: 12Gi, nvidia.com/gpu: 1}
  minReplicas: 2
  maxReplicas: 4
  # Characters of text that the gateways hold, for each Triton, before another is added. It is
  # more than the two batches that a worker keeps in flight to a GPU.
  targetQueuedCharacters: 40000
  extraArgs: []
  podAnnotations: {}
  nodeSelector: {}
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}

models:
  precision: fp16
  # A ReadWriteMany claim for one shared repository. Without it, each Triton pod exports its own.
  claim: ""
  # For `helm template` alone: a command to run on that claim as a Job, such as [promote, text_bert].
  job: []
  exportResources:
    requests: {cpu: 1, memory: 4Gi}

monitoring:
  # A PodMonitor and the alert rules for the Prometheus Operator, and a dashboard for Grafana.
  enabled: false
  # The labels by which your Prometheus selects them.
  labels: {}
  # Those by which Grafana's sidecar finds the dashboard's ConfigMap.
  dashboardLabels: {grafana_dashboard: "1"}
  # The one namespace that may reach the gateway's admin port.
  namespace: monitoring
