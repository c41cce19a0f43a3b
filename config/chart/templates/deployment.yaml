{{- $manager := .Values.manager }}
{{- if and (not $manager.leaderElection.enabled) (gt (int $manager.replicas) 1) (not $manager.webhooksOnly) }}
{{- fail "manager.leaderElection.enabled=false would let several replicas write at once. Turn it on, or set manager.replicas=1." }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hnc-controller-manager
  namespace: {{ include "espalier.namespace" . | quote }}
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
    control-plane: controller-manager
spec:
  replicas: {{ int $manager.replicas }}
  # HNC's selector, which cannot be changed in place.
  selector:
    matchLabels:
      control-plane: controller-manager
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      labels:
        {{- merge (include "espalier.podSelector" . | fromYaml) $manager.podLabels | toYaml | nindent 8 }}
      annotations:
        {{- merge (deepCopy $manager.podAnnotations) (dict "prometheus.io/scrape" "true") | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ .Values.serviceAccount.name | quote }}
      # Your own account may have turned this off.
      automountServiceAccountToken: true
      terminationGracePeriodSeconds: {{ int $manager.terminationGracePeriodSeconds }}
      {{- if $manager.hostNetwork }}
      hostNetwork: true
      {{- end }}
      {{- range $field, $value := dict
        "securityContext" $manager.podSecurityContext
        "imagePullSecrets" .Values.imagePullSecrets
        "priorityClassName" $manager.priorityClassName
        "nodeSelector" $manager.nodeSelector
        "affinity" $manager.affinity
        "tolerations" $manager.tolerations
        "topologySpreadConstraints" $manager.topologySpreadConstraints
        "volumes" $manager.extraVolumes }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if not $manager.topologySpreadConstraints }}
      topologySpreadConstraints:
      {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
      - topologyKey: {{ . }}
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels:
            {{- include "espalier.podSelector" $ | nindent 12 }}
      {{- end }}
      {{- end }}
      containers:
      - name: manager
        image: {{ include "espalier.image" . | quote }}
        imagePullPolicy: {{ .Values.image.imagePullPolicy | default "IfNotPresent" }}
        command: [/manager]
        args:
        {{- include "espalier.flags" . | trim | nindent 8 }}
        env:
        - name: GOMEMLIMIT
          {{- if $manager.goMemLimit }}
          value: {{ $manager.goMemLimit | quote }}
          {{- else }}
          valueFrom:
            resourceFieldRef: {resource: limits.memory, divisor: "1"}
          {{- end }}
        {{- with $manager.extraEnv }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
        ports:
        - {name: webhook-server, containerPort: {{ int $manager.ports.webhook }}, protocol: TCP}
        - {name: metrics, containerPort: {{ int $manager.ports.metrics }}, protocol: TCP}
        - {name: healthz, containerPort: {{ int $manager.ports.health }}, protocol: TCP}
        # The long timeouts are for a pod that is short of CPU during a large fan-out.
        readinessProbe:
          httpGet: {path: /readyz, port: healthz}
          periodSeconds: 2
          timeoutSeconds: 5
          failureThreshold: 3
        livenessProbe:
          httpGet: {path: /healthz, port: healthz}
          periodSeconds: 10
          timeoutSeconds: 10
          failureThreshold: 6
        resources:
          {{- toYaml $manager.resources | nindent 10 }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        terminationMessagePolicy: FallbackToLogsOnError
        {{- with $manager.extraVolumeMounts }}
        volumeMounts:
        {{- toYaml . | nindent 8 }}
        {{- end }}
