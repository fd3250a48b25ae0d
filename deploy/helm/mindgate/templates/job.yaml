{{- if .Values.models.job }}
{{- $claim := required "models.job needs models.claim, since each Triton pod otherwise has its own repository." .Values.models.claim }}
apiVersion: batch/v1
kind: Job
metadata:
  generateName: {{ .Release.Name }}-{{ first .Values.models.job }}-
  labels: {{- include "mindgate.labels" (list . "export") | nindent 4 }}
spec:
  # A second try at a rollback would withdraw another version.
  backoffLimit: 0
  ttlSecondsAfterFinished: 86400
  template: {{- include "mindgate.pod" (list . "export") | nindent 4 }}
      restartPolicy: Never
      containers:
        - {{- include "mindgate.container" (list . "export") | nindent 10 }}
          args: {{ toStrings .Values.models.job | toJson }}
          env:
            - {name: MINDGATE_REPOSITORY, value: /models}
            - {name: MINDGATE_PRECISION, value: {{ .Values.models.precision }}}
          resources: {{ toJson .Values.models.exportResources }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: models, mountPath: /models}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: models, persistentVolumeClaim: {claimName: {{ quote $claim }}}}
{{- end }}
