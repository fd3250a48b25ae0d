{{- if .Values.monitoring.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ .Release.Name }}
  labels: {{ toJson .Values.monitoring.labels }}
spec:
  selector:
    matchLabels: {{- include "mindgate.labels" (list . "gateway") | nindent 6 }}
  podTargetLabels: [app.kubernetes.io/instance]
  podMetricsEndpoints:
    - port: admin
      path: /metrics
      interval: 15s
      relabelings: [{action: replace, targetLabel: job, replacement: mindgate}]
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Release.Name }}
  labels: {{ toJson .Values.monitoring.labels }}
spec: {{- .Files.Get "alerts.yml" | nindent 2 }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-dashboard
  labels: {{ toJson .Values.monitoring.dashboardLabels }}
data:
  mindgate.json: {{ .Files.Get "dashboard.json" | toJson }}
{{- end }}
