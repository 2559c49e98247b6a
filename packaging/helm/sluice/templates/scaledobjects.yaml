{{- range .Values.keda.workers }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ required "each of keda.workers needs a deployment" .deployment }}
  labels: {{- include "sluice.labels" $ | nindent 4 }}
spec:
  scaleTargetRef:
    name: {{ .deployment }}
  minReplicaCount: {{ dig "minReplicas" 1 . }}
  maxReplicaCount: {{ dig "maxReplicas" 50 . }}
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ required "keda.prometheusUrl must name Prometheus" $.Values.keda.prometheusUrl | quote }}
        # Unlike the lag, this figure does not rise while more workers would not help.
        query: >-
          max(sluice_group_consumers_needed{namespace="{{ $.Release.Namespace }}", service="{{ include "sluice.name" $ }}-http",
          queue="{{ required "each of keda.workers needs a queue" .queue }}", group="{{ dig "group" "default" . }}"})
        threshold: {{ dig "consumersPerPod" 1 . | quote }}
        # A server that cannot be scraped must not read as "no workers needed".
        ignoreNullValues: "false"
{{- end }}
