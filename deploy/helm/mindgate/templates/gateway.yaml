{{- $gateway := list . "gateway" }}
{{- $tls := .Values.tls }}
{{- if not (or $tls.trustMesh (and $tls.gatewaySecret $tls.allowedClients $tls.tritonSecret)) }}
{{- fail "Set tls.gatewaySecret, tls.allowedClients and tls.tritonSecret, or tls.trustMesh if a service mesh does the mutual TLS." }}
{{- end }}
{{- if and $tls.trustMesh (or $tls.gatewaySecret $tls.allowedClients $tls.tritonSecret) }}
{{- fail "With tls.trustMesh the other tls values would have no effect. Set one or the other." }}
{{- end }}
{{- /* Kubernetes refuses a variable that is listed twice, so the site's replace the chart's. */}}
{{- $env := include "mindgate.gatewayEnv" . | fromYaml }}
{{- range $name, $value := .Values.gateway.env }}
{{- $_ := set $env $name $value }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "mindgate.metadata" $gateway | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "mindgate.labels" $gateway | nindent 6 }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template: {{- include "mindgate.pod" $gateway | nindent 4 }}
      terminationGracePeriodSeconds: 40
      containers:
        - {{- include "mindgate.container" $gateway | nindent 10 }}
          args: [serve]
          env:
            {{- range $name, $value := $env }}
            {{- /* Through JSON, or a million would be written 1e+06. */}}
            - {name: {{ $name }}, value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}}
            {{- end }}
          ports:
            - {name: grpc, containerPort: {{ $env.MINDGATE_PORT | default 50051 }}}
            - {name: admin, containerPort: {{ $env.MINDGATE_ADMIN_PORT | default 9464 }}}
            {{- if .Values.gateway.httpPort }}
            - {name: http, containerPort: {{ $env.MINDGATE_HTTP_PORT }}}
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: admin}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            timeoutSeconds: 5
          readinessProbe:
            # With the models down everywhere, gateways must stay to give scores and crisis flags.
            httpGet: {path: /readyz/gateway, port: admin}
            periodSeconds: 2
            timeoutSeconds: 2
          lifecycle:
            # New connections keep coming until every node has heard that this pod is leaving.
            preStop: {exec: {command: [sleep, "5"]}}
          resources: {{ toJson .Values.gateway.resources }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.gateway.instrumentsConfigMap }}
            - {name: instruments, mountPath: /instruments, readOnly: true}
            {{- end }}
            {{- if .Values.models.claim }}
            - {name: models, mountPath: /models, readOnly: true}
            {{- end }}
            {{- if not $tls.trustMesh }}
            - {name: gateway-tls, mountPath: /tls/gateway, readOnly: true}
            - {name: client-ca, mountPath: /tls/clients, readOnly: true}
            - {name: triton-tls, mountPath: /tls/triton, readOnly: true}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {medium: Memory, sizeLimit: 64Mi}}
        {{- with .Values.gateway.instrumentsConfigMap }}
        - {name: instruments, configMap: {name: {{ quote . }}}}
        {{- end }}
        {{- if .Values.models.claim }}
        - {name: models, persistentVolumeClaim: {claimName: {{ quote .Values.models.claim }}}}
        {{- end }}
        {{- if not $tls.trustMesh }}
        - {name: gateway-tls, secret: {secretName: {{ quote $tls.gatewaySecret }}}}
        - {name: client-ca, secret: {secretName: {{ $tls.clientCaSecret | default $tls.gatewaySecret | quote }}}}
        - {name: triton-tls, secret: {secretName: {{ quote $tls.tritonSecret }}}}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata: {{- include "mindgate.metadata" $gateway | nindent 2 }}
spec:
  type: {{ .Values.gateway.serviceType }}
  selector: {{- include "mindgate.labels" $gateway | nindent 4 }}
  ports:
    # A proxy may read the calls only where they are not under the gateway's own TLS.
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: {{ ternary "grpc" "tcp" $tls.trustMesh }}}
    {{- with .Values.gateway.httpPort }}
    - {name: http, port: {{ . }}, targetPort: http, appProtocol: {{ ternary "http" "tcp" $tls.trustMesh }}}
    {{- end }}
