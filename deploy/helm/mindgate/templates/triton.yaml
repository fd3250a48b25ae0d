{{- $triton := list . "triton" }}
{{- $tls := .Values.tls }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "mindgate.metadata" $triton | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "mindgate.labels" $triton | nindent 6 }}
  strategy:
    # A surge would wait for ever where there is no spare GPU.
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
  template: {{- include "mindgate.pod" $triton | nindent 4 }}
      terminationGracePeriodSeconds: 80
      initContainers:
        - {{- include "mindgate.container" (list . "export") | nindent 10 }}
          args: [export, --if-needed]
          env:
            - {name: MINDGATE_REPOSITORY, value: /models}
            - {name: MINDGATE_PRECISION, value: {{ .Values.models.precision }}}
          resources: {{ toJson .Values.models.exportResources }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: models, mountPath: /models}
      containers:
        - {{- include "mindgate.container" $triton | nindent 10 }}
          args:
            {{- if not $tls.trustMesh }}
            - --grpc-use-ssl=true
            - --grpc-use-ssl-mutual=true
            - --grpc-server-cert=/tls/triton/tls.crt
            - --grpc-server-key=/tls/triton/tls.key
            - --grpc-root-cert=/tls/triton/ca.crt
            {{- end }}
            {{- range .Values.triton.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: grpc, containerPort: 8001}
          startupProbe:
            exec: {command: [python3, /opt/mindgate/triton_probe.py, started, "8000"]}
            periodSeconds: 5
            timeoutSeconds: 10
            failureThreshold: 120
          readinessProbe:
            exec: {command: [python3, /opt/mindgate/triton_probe.py, ready, "8000"]}
            timeoutSeconds: 10
          livenessProbe:
            exec: {command: [python3, /opt/mindgate/triton_probe.py, live, "8000"]}
            timeoutSeconds: 45
          lifecycle:
            # Gateways send work here until their cached DNS answer, good for up to 30 s, is gone.
            preStop: {exec: {command: [sleep, "40"]}}
          resources: {{ toJson .Values.triton.resources }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: shm, mountPath: /dev/shm}
            - {name: models, mountPath: /models, readOnly: true}
            {{- if not $tls.trustMesh }}
            - {name: triton-tls, mountPath: /tls/triton, readOnly: true}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: shm, emptyDir: {medium: Memory, sizeLimit: 256Mi}}
        {{- if .Values.models.claim }}
        - {name: models, persistentVolumeClaim: {claimName: {{ quote .Values.models.claim }}}}
        {{- else }}
        - {name: models, emptyDir: {}}
        {{- end }}
        {{- if not $tls.trustMesh }}
        - {name: triton-tls, secret: {secretName: {{ quote $tls.tritonSecret }}}}
        {{- end }}
---
# Headless, so that each gateway sees every Triton and spreads requests, not connections.
apiVersion: v1
kind: Service
metadata: {{- include "mindgate.metadata" $triton | nindent 2 }}
spec:
  clusterIP: None
  selector: {{- include "mindgate.labels" $triton | nindent 4 }}
  ports:
    - {name: grpc, port: 8001, targetPort: grpc, appProtocol: {{ ternary "grpc" "tcp" $tls.trustMesh }}}
