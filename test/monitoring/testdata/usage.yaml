# For promtool test rules. Each pod counts once, for the root of its namespace's tree.
rule_files: [../../../config/chart/files/monitoring/usage.yaml]
evaluation_interval: 1m
tests:
- name: two replicas, sources that are scraped twice, and what must not count
  input_series:
  - {series: 'hnc_namespace_info{job="espalier", pod="a", namespace="shop", root="shop"}', values: 1x10}
  - {series: 'hnc_namespace_info{job="espalier", pod="b", namespace="shop", root="shop"}', values: 1x10}
  - {series: 'hnc_namespace_info{job="espalier", pod="a", namespace="cart", parent="shop", root="shop"}', values: 1x10}
  - {series: 'hnc_namespace_info{job="espalier", pod="b", namespace="cart", parent="shop", root="shop"}', values: 1x10}
  - {series: 'kube_pod_container_resource_requests{instance="1", namespace="shop", pod="web", container="main", resource="cpu"}', values: 1x10}
  - {series: 'kube_pod_container_resource_requests{instance="2", namespace="shop", pod="web", container="main", resource="cpu"}', values: 1x10}
  - {series: 'kube_pod_container_resource_requests{namespace="cart", pod="web", container="main", resource="cpu"}', values: 2x10}
  - {series: 'kube_pod_container_resource_requests{namespace="cart", pod="web", container="main", resource="memory"}', values: 64x10}
  - {series: 'kube_pod_container_resource_requests{namespace="cart", pod="done", container="main", resource="cpu"}', values: 40x10}
  - {series: 'kube_pod_container_resource_requests{namespace="kube-system", pod="dns", container="main", resource="cpu"}', values: 80x10}
  - {series: 'kube_pod_status_phase{instance="1", namespace="shop", pod="web", phase="Running"}', values: 1x10}
  - {series: 'kube_pod_status_phase{instance="2", namespace="shop", pod="web", phase="Running"}', values: 1x10}
  - {series: 'kube_pod_status_phase{namespace="cart", pod="web", phase="Pending"}', values: 1x10}
  - {series: 'kube_pod_status_phase{namespace="cart", pod="done", phase="Running"}', values: 0x10}
  - {series: 'kube_pod_status_phase{namespace="cart", pod="done", phase="Succeeded"}', values: 1x10}
  - {series: 'kube_pod_status_phase{namespace="kube-system", pod="dns", phase="Running"}', values: 1x10}
  - {series: 'container_cpu_usage_seconds_total{service="1", namespace="shop", pod="web", container="main"}', values: 0+60x10}
  - {series: 'container_cpu_usage_seconds_total{service="2", namespace="shop", pod="web", container="main"}', values: 0+60x10}
  - {series: 'container_cpu_usage_seconds_total{namespace="shop", pod="web"}', values: 0+60x10}
  - {series: 'container_cpu_usage_seconds_total{namespace="cart", pod="web", container="main"}', values: 0+30x10}
  - {series: 'container_memory_working_set_bytes{namespace="shop", pod="web", container="main"}', values: 10x10}
  - {series: 'container_memory_working_set_bytes{namespace="shop", pod="web", container="POD"}', values: 1x10}
  - {series: 'container_memory_working_set_bytes{namespace="cart", pod="web", container="main"}', values: 20x10}
  promql_expr_test:
  - expr: '{__name__=~"root:.+"}'
    eval_time: 10m
    exp_samples:
    - {labels: 'root:kube_pod_container_resource_requests:sum{root="shop", resource="cpu"}', value: 3}
    - {labels: 'root:kube_pod_container_resource_requests:sum{root="shop", resource="memory"}', value: 64}
    - {labels: 'root:container_cpu_usage_seconds:rate5m{root="shop"}', value: 1.5}
    - {labels: 'root:container_memory_working_set_bytes:sum{root="shop"}', value: 30}

- name: a move that one replica sees late, a failover, and an outage
  input_series:
  - {series: 'hnc_namespace_info{job="espalier", pod="a", namespace="cart", parent="east", root="east"}', values: 1x1 stale}
  - {series: 'hnc_namespace_info{job="espalier", pod="a", namespace="cart", parent="west", root="west"}', values: _x2 1x2 stale}
  - {series: 'hnc_namespace_info{job="espalier", pod="b", namespace="cart", parent="east", root="east"}', values: 1x2 stale}
  - {series: 'hnc_namespace_info{job="espalier", pod="b", namespace="cart", parent="west", root="west"}', values: _x3 1x12 stale}
  - {series: 'container_memory_working_set_bytes{namespace="cart", pod="web", container="main"}', values: 20x30}
  promql_expr_test:
  - {expr: 'sum(root:container_memory_working_set_bytes:sum)', eval_time: 2m, exp_samples: [{value: 20}]}
  - expr: root:container_memory_working_set_bytes:sum
    eval_time: 3m
    exp_samples: &west
    - {labels: 'root:container_memory_working_set_bytes:sum{root="west"}', value: 20}
  - {expr: 'root:container_memory_working_set_bytes:sum', eval_time: 6m, exp_samples: *west}
  - {expr: 'root:container_memory_working_set_bytes:sum', eval_time: 22m, exp_samples: *west}
  - {expr: 'root:container_memory_working_set_bytes:sum', eval_time: 28m}

- name: a scrape that puts its own namespace label first
  input_series:
  - {series: 'hnc_namespace_info{job="espalier", namespace="hnc-system", exported_namespace="shop", root="shop"}', values: 1x2}
  - {series: 'hnc_namespace_info{job="espalier", namespace="hnc-system", exported_namespace="cart", parent="shop", root="shop"}', values: 1x2}
  promql_expr_test:
  - expr: namespace:hnc_namespace_info:max
    eval_time: 2m
    exp_samples:
    - {labels: 'namespace:hnc_namespace_info:max{namespace="shop", root="shop"}', value: 1}
    - {labels: 'namespace:hnc_namespace_info:max{namespace="cart", parent="shop", root="shop"}', value: 1}
