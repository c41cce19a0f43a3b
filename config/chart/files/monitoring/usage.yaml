# Prometheus rules that add up requests and usage for each tree. They need kube-state-metrics and the kubelets' cAdvisor metrics.
groups:
- name: espalier-usage
  rules:
  # Exactly one series for each namespace, so that a join cannot fail. Every replica reports each namespace, and two can
  # disagree for a moment after a move. A scrape without honor_labels renames our label to exported_namespace.
  # The second half bridges ten minutes in which no replica answers.
  - record: namespace:hnc_namespace_info:max
    expr: |-
      topk by (namespace) (1, max by (namespace, parent, root) (
        label_replace(hnc_namespace_info{job="espalier"}, "namespace", "$1", "exported_namespace", "(.+)")))
      or on (namespace)
      topk by (namespace) (1, max by (namespace, parent, root) (
        label_replace(last_over_time(hnc_namespace_info{job="espalier"}[10m]), "namespace", "$1", "exported_namespace", "(.+)")))
  # Each inner max drops the duplicates that come from scraping the same source twice.
  - record: root:kube_pod_container_resource_requests:sum
    expr: |-
      sum by (root, resource) (
        sum by (namespace, resource) (
          max by (namespace, pod, container, resource) (kube_pod_container_resource_requests)
          and on (namespace, pod) (kube_pod_status_phase{phase=~"Pending|Running"} > 0))
        * on (namespace) group_left (root) namespace:hnc_namespace_info:max)
  # A series with no container, or with "POD", is the whole pod or its sandbox.
  - record: root:container_cpu_usage_seconds:rate5m
    expr: |-
      sum by (root) (
        sum by (namespace) (max by (namespace, pod, container) (rate(container_cpu_usage_seconds_total{container!~"|POD"}[5m])))
        * on (namespace) group_left (root) namespace:hnc_namespace_info:max)
  - record: root:container_memory_working_set_bytes:sum
    expr: |-
      sum by (root) (
        sum by (namespace) (max by (namespace, pod, container) (container_memory_working_set_bytes{container!~"|POD"}))
        * on (namespace) group_left (root) namespace:hnc_namespace_info:max)
