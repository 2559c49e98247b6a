{{- $cluster := .Values.cluster.enabled }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "sluice.name" . }}
  labels: {{- include "sluice.labels" . | nindent 4 }}
spec:
  serviceName: {{ include "sluice.name" . }}-pods
  replicas: {{ ternary .Values.cluster.replicas 1 $cluster }}
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "sluice.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "sluice.labels" . | nindent 8 }}
      annotations:
        checksum/config: {{ include "sluice.config" . | sha256sum | quote }}
    spec:
      # Kubernetes would add SLUICE_* variables for Services, and Sluice reads such variables as settings.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: {{ add 60 (ternary .Values.cluster.drainSeconds 0 $cluster) }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "sluice.labels" . | nindent 14 }}
      containers:
        - name: sluice
          image: "{{ required "image.repository must name the image that you built from the Dockerfile" .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          args: [serve, --config, /etc/sluice/config/sluice.conf]
          env:
            # A folder within the volume, whose root may hold lost+found. Commands in the pod find the server by it.
            - {name: SLUICE_DATA_DIR, value: /var/lib/sluice/data}
            - {name: JAVA_OPTS, value: {{ .Values.javaOptions | quote }}}
            {{- if $cluster }}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: CLUSTER_SECRET, valueFrom: {secretKeyRef: {name: {{ include "sluice.secret" . }}, key: cluster-secret}}}
            {{- end }}
          {{- with .Values.envSecretName }}
          envFrom:
            - secretRef: {name: {{ . | quote }}}
          {{- end }}
          ports:
            - {name: mqtt, containerPort: 1883}
            - {name: http, containerPort: 18083}
          # A node waits for Kafka, and may have shards to rebuild.
          startupProbe:
            httpGet: {path: /status, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 900
          readinessProbe:
            httpGet: {path: /status, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
          # Not /status: a restart mends neither a failed disk nor Kafka, and Sluice resumes by itself.
          livenessProbe:
            tcpSocket: {port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          {{- if $cluster }}
          lifecycle:
            preStop:
              exec:
                command: [sh, -c, 'timeout {{ .Values.cluster.drainSeconds }} sluice cluster drain "$POD_NAME"']
          {{- end }}
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/sluice}
            - {name: config, mountPath: /etc/sluice/config}
            - {name: secret, mountPath: /etc/sluice/secret}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: {{ include "sluice.name" . }}}}
        - {name: secret, secret: {secretName: {{ include "sluice.secret" . }}, defaultMode: 288}} # 0440
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.storage.className }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources:
          requests: {storage: {{ .Values.storage.size }}}
{{- if $cluster }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "sluice.name" . }}
  labels: {{- include "sluice.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "sluice.labels" . | nindent 6 }}
{{- end }}
