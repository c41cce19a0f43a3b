# For promtool test rules. Each alert fires on a fault, and keeps quiet on what only looks like one.
rule_files: [../../../config/chart/files/monitoring/alerts.yaml]
evaluation_interval: 1m
tests:
- name: down only once the last replica is, and also when no target is left
  input_series:
  - {series: 'up{job="espalier", pod="a"}', values: 0x20 stale}
  - {series: 'up{job="espalier", pod="b"}', values: 1x10 0x9 stale}
  - {series: 'up{job="other"}', values: 1x40}
  alert_rule_test:
  - {alertname: EspalierDown, eval_time: 14m}
  - alertname: EspalierDown
    eval_time: 17m
    exp_alerts: &down
    - exp_labels: {severity: critical}
      exp_annotations: {summary: No replica of Espalier can be scraped.}
  - {alertname: EspalierDown, eval_time: 40m, exp_alerts: *down}

- name: unreachable, but not for a denial, a blip or another product's webhook
  input_series:
  - {series: 'apiserver_admission_webhook_rejection_count{name="namespaces.hnc.x-k8s.io", error_type="calling_webhook_error"}', values: 0+1x20}
  - {series: 'apiserver_admission_webhook_rejection_count{name="subnamespaceanchors.hnc.x-k8s.io", error_type="no_error"}', values: 0+9x20}
  - {series: 'apiserver_admission_webhook_rejection_count{name="hncconfigurations.hnc.x-k8s.io", error_type="calling_webhook_error"}', values: 0x10 5x10}
  - {series: 'apiserver_admission_webhook_rejection_count{name="policy.example.com", error_type="calling_webhook_error"}', values: 0+1x20}
  alert_rule_test:
  - {alertname: EspalierUnreachable, eval_time: 9m}
  - alertname: EspalierUnreachable
    eval_time: 14m
    exp_alerts:
    - exp_labels: {severity: critical, name: namespaces.hnc.x-k8s.io}
      exp_annotations: {summary: The API server refuses requests because it cannot call namespaces.hnc.x-k8s.io.}

- name: no leader, but not during a failover
  input_series:
  - {series: 'leader_election_master_status{job="espalier", pod="a"}', values: 1x2 0x27}
  - {series: 'leader_election_master_status{job="espalier", pod="b"}', values: 0x4 1x9 0x15}
  - {series: 'leader_election_master_status{job="other"}', values: 1x30}
  alert_rule_test:
  - {alertname: EspalierNoLeader, eval_time: 4m}
  - {alertname: EspalierNoLeader, eval_time: 14m}
  - alertname: EspalierNoLeader
    eval_time: 21m
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations: {summary: 'No replica of Espalier leads, so nothing is propagated or revoked.'}

- name: errors count across replicas, and denials do not
  input_series:
  - {series: 'hnc_admission_requests_total{job="espalier", pod="a", webhook="validate-objects", result="error"}', values: 0+10x20}
  - {series: 'hnc_admission_requests_total{job="espalier", pod="b", webhook="validate-objects", result="allowed"}', values: 0+90x20}
  - {series: 'hnc_admission_requests_total{job="espalier", pod="a", webhook="validate-namespace", result="error"}', values: 0+1x20}
  - {series: 'hnc_admission_requests_total{job="espalier", pod="a", webhook="validate-namespace", result="denied"}', values: 0+99x20}
  alert_rule_test:
  - alertname: EspalierAdmissionErrors
    eval_time: 15m
    exp_alerts:
    - exp_labels: {severity: warning, webhook: validate-objects}
      exp_annotations: {summary: validate-objects fails on 10% of its requests.}

- name: only the slow webhook is named
  input_series:
  - {series: 'hnc_admission_duration_seconds_bucket{job="espalier", webhook="validate-objects", le="0.6"}', values: 0+90x20}
  - {series: 'hnc_admission_duration_seconds_bucket{job="espalier", webhook="validate-objects", le="3.8"}', values: 0+100x20}
  - {series: 'hnc_admission_duration_seconds_bucket{job="espalier", webhook="validate-objects", le="+Inf"}', values: 0+100x20}
  - {series: 'hnc_admission_duration_seconds_bucket{job="espalier", webhook="validate-namespace", le="0.6"}', values: 0+999x20}
  - {series: 'hnc_admission_duration_seconds_bucket{job="espalier", webhook="validate-namespace", le="3.8"}', values: 0+1000x20}
  - {series: 'hnc_admission_duration_seconds_bucket{job="espalier", webhook="validate-namespace", le="+Inf"}', values: 0+1000x20}
  alert_rule_test:
  - alertname: EspalierAdmissionSlow
    eval_time: 15m
    exp_alerts:
    - exp_labels: {severity: warning, webhook: validate-objects}
      exp_annotations: {summary: The 99th percentile of validate-objects is above a second.}

- name: slow propagation, but not slow retries
  input_series:
  - {series: 'hnc_queue_lag_seconds_bucket{job="espalier", controller="propagation", lane="bulk", le="32.805"}', values: 0+1x20}
  - {series: 'hnc_queue_lag_seconds_bucket{job="espalier", controller="propagation", lane="bulk", le="98.415"}', values: 0+10x20}
  - {series: 'hnc_queue_lag_seconds_bucket{job="espalier", controller="propagation", lane="bulk", le="+Inf"}', values: 0+10x20}
  - {series: 'hnc_queue_lag_seconds_bucket{job="espalier", controller="propagation", lane="revoke", le="32.805"}', values: 0+10x20}
  - {series: 'hnc_queue_lag_seconds_bucket{job="espalier", controller="propagation", lane="revoke", le="+Inf"}', values: 0+10x20}
  - {series: 'hnc_queue_lag_seconds_bucket{job="espalier", controller="propagation", lane="retry", le="98.415"}', values: 0x20}
  - {series: 'hnc_queue_lag_seconds_bucket{job="espalier", controller="propagation", lane="retry", le="+Inf"}', values: 0+10x20}
  alert_rule_test:
  - {alertname: EspalierPropagationSlow, eval_time: 10m}
  - alertname: EspalierPropagationSlow
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: warning, lane: bulk}
      exp_annotations: {summary: Changes in the bulk lane take over a minute to reach their namespaces.}

- name: a queue that stands still, but not a busy or an idle one
  input_series:
  - {series: 'hnc_queue_depth{job="espalier", controller="propagation", lane="revoke"}', values: 3x20}
  - {series: 'hnc_queue_lag_seconds_count{job="espalier", controller="propagation", lane="revoke"}', values: 7x20}
  - {series: 'hnc_queue_depth{job="espalier", controller="propagation", lane="bulk"}', values: 5000x20}
  - {series: 'hnc_queue_lag_seconds_count{job="espalier", controller="propagation", lane="bulk"}', values: 0+100x20}
  - {series: 'hnc_queue_depth{job="espalier", controller="hierarchy", lane="bulk"}', values: 0x20}
  - {series: 'hnc_queue_lag_seconds_count{job="espalier", controller="hierarchy", lane="bulk"}', values: 7x20}
  alert_rule_test:
  - alertname: EspalierQueueStuck
    eval_time: 15m
    exp_alerts:
    - exp_labels: {severity: warning, controller: propagation, lane: revoke}
      exp_annotations: {summary: 'The propagation controller has work waiting in its revoke lane, and finishes none.'}

- name: failed copies and halted namespaces alert once, through a change of leader
  input_series:
  - {series: 'hnc_failed_copies{job="espalier", pod="a"}', values: 2x9 0x10}
  - {series: 'hnc_failed_copies{job="espalier", pod="b"}', values: 0x9 2x10}
  - {series: 'hnc_namespace_conditions{job="espalier", pod="a", Condition="ActivitiesHalted", Reason="ParentMissing"}', values: 3x9 stale}
  - {series: 'hnc_namespace_conditions{job="espalier", pod="b", Condition="ActivitiesHalted", Reason="ParentMissing"}', values: _x10 3x10}
  - {series: 'hnc_namespace_conditions{job="espalier", pod="b", Condition="ActivitiesHalted", Reason="InCycle"}', values: 0x20}
  - {series: 'hnc_namespace_conditions{job="espalier", pod="b", Condition="BadConfiguration", Reason="OverriddenByAncestor"}', values: 1x20}
  alert_rule_test:
  - {alertname: EspalierCopiesFailing, eval_time: 10m}
  - alertname: EspalierCopiesFailing
    eval_time: 16m
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations: {summary: 'Objects that cannot be placed: 2.'}
  - alertname: EspalierNamespacesHalted
    eval_time: 16m
    exp_alerts:
    - exp_labels: {severity: warning, Reason: ParentMissing}
      exp_annotations: {summary: 'Namespaces halted by ParentMissing: 3.'}

- name: an expiry is overdue, and both replicas say so
  input_series:
  - {series: 'hnc_anchors_overdue{job="espalier", instance="a"}', values: 2x20}
  - {series: 'hnc_anchors_overdue{job="espalier", instance="b"}', values: 2x20}
  alert_rule_test:
  - {alertname: EspalierExpiryOverdue, eval_time: 14m}
  - alertname: EspalierExpiryOverdue
    eval_time: 16m
    exp_alerts:
    - exp_labels: {severity: info}
      exp_annotations: {summary: 'Subnamespaces that should have expired: 2.'}

- name: a quota is almost full or exceeded, never both, and an unused limit of zero is neither
  input_series:
  - {series: 'hnc_quota_limit{job="espalier", namespace="shop", quota="budget", resource="pods"}', values: 10x20}
  - {series: 'hnc_quota_used{job="espalier", namespace="shop", quota="budget", resource="pods"}', values: 10x20}
  - {series: 'hnc_quota_limit{job="espalier", namespace="shop", quota="budget", resource="cpu"}', values: 10x20}
  - {series: 'hnc_quota_used{job="espalier", namespace="shop", quota="budget", resource="cpu"}', values: 11x20}
  - {series: 'hnc_quota_limit{job="espalier", namespace="shop", quota="budget", resource="secrets"}', values: 10x20}
  - {series: 'hnc_quota_used{job="espalier", namespace="shop", quota="budget", resource="secrets"}', values: 9x20}
  - {series: 'hnc_quota_limit{job="espalier", namespace="shop", quota="budget", resource="services"}', values: 0x20}
  - {series: 'hnc_quota_used{job="espalier", namespace="shop", quota="budget", resource="services"}', values: 0x20}
  alert_rule_test:
  - alertname: EspalierQuotaAlmostFull
    eval_time: 16m
    exp_alerts:
    - exp_labels: {severity: info, namespace: shop, quota: budget, resource: pods}
      exp_annotations: {summary: shop uses 100% of pods in quota budget.}
  - alertname: EspalierQuotaExceeded
    eval_time: 16m
    exp_alerts:
    - exp_labels: {severity: warning, namespace: shop, quota: budget, resource: cpu}
      exp_annotations: {summary: shop uses more cpu than quota budget allows.}

- name: one replica keeps a certificate that ends in 7 days and 20 minutes, until it takes the new one
  input_series:
  - {series: 'hnc_certificate_expiry_timestamp_seconds{job="espalier", pod="a"}', values: 606000x40 31536000x10}
  - {series: 'hnc_certificate_expiry_timestamp_seconds{job="espalier", pod="b"}', values: 31536000x50}
  alert_rule_test:
  - {alertname: EspalierCertificateExpiring, eval_time: 19m}
  - alertname: EspalierCertificateExpiring
    eval_time: 40m
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations: {summary: "A replica's webhook certificate, or its CA, ends within 7 days."}
  - {alertname: EspalierCertificateExpiring, eval_time: 45m}
