{{/* Each takes a list: the root context, then "gateway", "triton" or "export". */}}

{{- define "mindgate.name" -}}
{{ (first .).Release.Name }}-{{ last . }}
{{- end }}

{{- define "mindgate.labels" -}}
app.kubernetes.io/name: mindgate
app.kubernetes.io/instance: {{ (first .).Release.Name }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "mindgate.metadata" -}}
name: {{ include "mindgate.name" . }}
labels: {{- include "mindgate.labels" . | nindent 2 }}
{{- end }}

{{- define "mindgate.container" -}}
{{- $root := first . -}}
{{- $registry := required "Set images.registry to where you pushed the images." $root.Values.images.registry -}}
name: {{ last . }}
image: {{ $registry }}/mindgate-{{ last . }}:{{ $root.Values.images.tag | default $root.Chart.AppVersion }}
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
{{- end }}

{{- define "mindgate.pod" -}}
{{- $values := index (first .).Values (last .) | default (dict "podAnnotations" dict "nodeSelector" dict "tolerations" list) -}}
metadata:
  labels: {{- include "mindgate.labels" . | nindent 4 }}
  annotations: {{ toJson $values.podAnnotations }}
spec:
  automountServiceAccountToken: false
  # A Service named mindgate would otherwise set MINDGATE_PORT to a URL.
  enableServiceLinks: false
  imagePullSecrets: {{ toJson (first .).Values.images.pullSecrets }}
  nodeSelector: {{ toJson $values.nodeSelector }}
  tolerations: {{ toJson $values.tolerations }}
  securityContext:
    runAsNonRoot: true
    runAsUser: 1000
    runAsGroup: 1000
    fsGroup: 1000
    # Or each new pod changes every file's ctime, which a polling Triton takes for a new model.
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: {type: RuntimeDefault}
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- include "mindgate.labels" . | nindent 10 }}
{{- end }}

{{/* This one takes the root context alone. */}}
{{- define "mindgate.gatewayEnv" -}}
MINDGATE_HOST: 0.0.0.0
MINDGATE_ADMIN_HOST: 0.0.0.0
MINDGATE_TRITON: "{{ include "mindgate.name" (list . "triton") }}:8001"
{{- with .Values.gateway.httpPort }}
MINDGATE_HTTP_PORT: {{ quote . }}
{{- end }}
{{- if .Values.gateway.instrumentsConfigMap }}
MINDGATE_INSTRUMENTS: /instruments
{{- end }}
{{- if .Values.models.claim }}
MINDGATE_TRITON_REPOSITORY: /models
{{- end }}
{{- if .Values.tls.trustMesh }}
MINDGATE_TRUST_MESH: "true"
{{- else }}
MINDGATE_TLS_CERT: /tls/gateway/tls.crt
MINDGATE_TLS_KEY: /tls/gateway/tls.key
MINDGATE_TLS_CLIENT_CA: /tls/clients/ca.crt
MINDGATE_ALLOWED_CLIENTS: {{ join "," .Values.tls.allowedClients | quote }}
MINDGATE_TRITON_CA: /tls/triton/ca.crt
MINDGATE_TRITON_CERT: /tls/triton/tls.crt
MINDGATE_TRITON_KEY: /tls/triton/tls.key
{{- end }}
{{- end }}
