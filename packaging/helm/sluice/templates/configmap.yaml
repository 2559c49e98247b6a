apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "sluice.name" . }}
  labels: {{- include "sluice.labels" . | nindent 4 }}
data:
  sluice.conf: | {{- include "sluice.config" . | nindent 4 }}
