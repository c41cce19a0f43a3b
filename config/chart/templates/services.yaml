apiVersion: v1
kind: Service
metadata:
  name: hnc-webhook-service
  namespace: {{ include "espalier.namespace" . | quote }}
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "espalier.podSelector" . | nindent 4 }}
  ports:
  - port: 443
    targetPort: webhook-server
---
apiVersion: v1
kind: Service
metadata:
  name: hnc-controller-manager-metrics-service
  namespace: {{ include "espalier.namespace" . | quote }}
  labels:
    {{- include "espalier.labels" . | nindent 4 }}
    control-plane: controller-manager
  annotations:
    prometheus.io/scrape: "true"
    prometheus.io/port: {{ int .Values.manager.ports.metrics | quote }}
    prometheus.io/scheme: http
spec:
  selector:
    {{- include "espalier.podSelector" . | nindent 4 }}
  ports:
  - name: metrics
    port: 8080
    targetPort: metrics
