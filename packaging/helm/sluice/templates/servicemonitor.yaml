{{- if .Values.prometheus.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "sluice.name" . }}
  labels: {{ merge (include "sluice.labels" . | fromYaml) .Values.prometheus.labels | toJson }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "sluice.labels" . | nindent 6 }}
      app.kubernetes.io/component: http
  endpoints:
    - port: http
      interval: 15s
      basicAuth:
        username: {name: {{ include "sluice.secret" . }}, key: metrics-key}
        password: {name: {{ include "sluice.secret" . }}, key: metrics-secret}
      # Every node gives the figures of the whole cluster, so the pods are made one target, and sums count them once.
      relabelings:
        - {targetLabel: __address__, replacement: "{{ include "sluice.name" . }}-http.{{ .Release.Namespace }}.svc:18083"}
        - {action: labeldrop, regex: pod}
{{- end }}
