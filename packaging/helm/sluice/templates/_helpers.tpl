{{/* A StatefulSet's name must leave room for the suffixes of its pods' labels. */}}
{{- define "sluice.name" -}}
{{- ternary .Release.Name (printf "%s-sluice" .Release.Name) (contains "sluice" .Release.Name) | trunc 52 | trimSuffix "-" -}}
{{- end -}}

{{- define "sluice.secret" -}}
{{- .Values.secretName | default (include "sluice.name" .) -}}
{{- end -}}

{{- define "sluice.labels" -}}
app.kubernetes.io/name: sluice
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "sluice.config" -}}
listeners.tcp.default.bind = "0.0.0.0:1883"
http.bind = "0.0.0.0:18083"
log.format = {{ .Values.logFormat }}
api_key.bootstrap_file = "/etc/sluice/secret/api_keys.txt"
auth.allow_anonymous = {{ .Values.mqtt.allowAnonymous }}
{{- if .Values.mqtt.usersFile }}
auth.users_file = "/etc/sluice/secret/users.txt"
{{- end }}
{{- if .Values.cluster.enabled }}
cluster {
  node_id = ${POD_NAME}
  bind = "0.0.0.0:4370"
  advertised_host = ${POD_IP}
  secret = ${CLUSTER_SECRET}
  kafka {
    bootstrap_servers = {{ required "cluster.kafkaBootstrapServers must name Kafka's brokers" .Values.cluster.kafkaBootstrapServers | quote }}
    replication_factor = {{ .Values.cluster.replicationFactor }}
    # Two releases on one Kafka must not share a journal.
    topic_prefix = "{{ .Release.Namespace }}-{{ include "sluice.name" . }}"
  }
}
{{- end }}
{{ .Values.config }}
{{- end -}}
