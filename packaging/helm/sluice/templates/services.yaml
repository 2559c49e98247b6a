apiVersion: v1
kind: Service
metadata:
  name: {{ include "sluice.name" . }}
  labels: {{- include "sluice.labels" . | nindent 4 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "sluice.labels" . | nindent 4 }}
  ports:
    - {name: mqtt, port: 1883}
    {{- range .Values.service.extraPorts }}
    - {{ toJson . }}
    {{- end }}
---
# The REST API has a Service of its own, so that opening MQTT to the outside does not open it.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "sluice.name" . }}-http
  labels:
    {{- include "sluice.labels" . | nindent 4 }}
    app.kubernetes.io/component: http
spec:
  selector: {{- include "sluice.labels" . | nindent 4 }}
  ports:
    - {name: http, port: 18083}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "sluice.name" . }}-pods
  labels: {{- include "sluice.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "sluice.labels" . | nindent 4 }}
