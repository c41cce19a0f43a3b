# Prometheus rules for Espalier, scraped as job="espalier". docs/tasks/operate/monitoring.md says what to do about each alert.
groups:
- name: espalier
  rules:
  - alert: EspalierDown
    expr: absent(up{job="espalier"} == 1)
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No replica of Espalier can be scraped.
  # A replica that runs may still be unready, cut off or untrusted. Only the API server sees that.
  - alert: EspalierUnreachable
    expr: |-
      sum by (name) (rate(apiserver_admission_webhook_rejection_count{name=~".+[.]hnc[.]x-k8s[.]io", error_type="calling_webhook_error"}[5m])) > 0
    for: 10m
    labels: {severity: critical}
    annotations:
      summary: The API server refuses requests because it cannot call {{ $labels.name }}.
  - alert: EspalierNoLeader
    expr: max(leader_election_master_status{job="espalier"}) == 0
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No replica of Espalier leads, so nothing is propagated or revoked.
  - alert: EspalierAdmissionErrors
    expr: |-
      sum by (webhook) (rate(hnc_admission_requests_total{job="espalier", result="error"}[5m]))
        / sum by (webhook) (rate(hnc_admission_requests_total{job="espalier"}[5m])) > 0.05
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: '{{ $labels.webhook }} fails on {{ $value | humanizePercentage }} of its requests.'
  - alert: EspalierAdmissionSlow
    expr: histogram_quantile(0.99, sum by (webhook, le) (rate(hnc_admission_duration_seconds_bucket{job="espalier"}[5m]))) > 1
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: The 99th percentile of {{ $labels.webhook }} is above a second.
  # The retry lane holds work that is known to fail, which EspalierCopiesFailing covers.
  - alert: EspalierPropagationSlow
    expr: |-
      histogram_quantile(0.99, sum by (lane, le) (rate(hnc_queue_lag_seconds_bucket{job="espalier", controller="propagation", lane!="retry"}[5m]))) > 60
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Changes in the {{ $labels.lane }} lane take over a minute to reach their namespaces.
  # Lag is recorded when a turn ends, so a queue that has stopped shows none.
  - alert: EspalierQueueStuck
    expr: |-
      sum by (controller, lane) (hnc_queue_depth{job="espalier", lane!="retry"}) > 0
        unless sum by (controller, lane) (rate(hnc_queue_lag_seconds_count{job="espalier"}[5m])) > 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: The {{ $labels.controller }} controller has work waiting in its {{ $labels.lane }} lane, and finishes none.
  - alert: EspalierCopiesFailing
    expr: max(hnc_failed_copies{job="espalier"}) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: 'Objects that cannot be placed: {{ $value }}.'
  - alert: EspalierNamespacesHalted
    expr: max by (Reason) (hnc_namespace_conditions{job="espalier", Condition="ActivitiesHalted"}) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: 'Namespaces halted by {{ $labels.Reason }}: {{ $value }}.'
  - alert: EspalierExpiryOverdue
    expr: max(hnc_anchors_overdue{job="espalier"}) > 0
    for: 15m
    labels: {severity: info}
    annotations:
      summary: 'Subnamespaces that should have expired: {{ $value }}.'
  - alert: EspalierQuotaAlmostFull
    expr: |-
      max by (namespace, quota, resource) (hnc_quota_used{job="espalier"})
        / max by (namespace, quota, resource) (hnc_quota_limit{job="espalier"} > 0) > 0.9 <= 1
    for: 15m
    labels: {severity: info}
    annotations:
      summary: '{{ $labels.namespace }} uses {{ $value | humanizePercentage }} of {{ $labels.resource }} in quota {{ $labels.quota }}.'
  - alert: EspalierQuotaExceeded
    expr: |-
      max by (namespace, quota, resource) (hnc_quota_used{job="espalier"})
        > max by (namespace, quota, resource) (hnc_quota_limit{job="espalier"})
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: '{{ $labels.namespace }} uses more {{ $labels.resource }} than quota {{ $labels.quota }} allows.'
  - alert: EspalierCertificateExpiring
    expr: min(hnc_certificate_expiry_timestamp_seconds{job="espalier"}) - time() < 7 * 86400
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: A replica's webhook certificate, or its CA, ends within 7 days.
