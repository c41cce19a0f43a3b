package monitoring_test

import (
	"strings"
	"testing"

	"github.com/prometheus/common/model"

	"github.com/espalier-k8s/espalier/test/chart"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestUsageAddsUpByTeam(t *testing.T) {
	t.Parallel()
	promtool(t, "test", "rules", "testdata/usage.yaml")
}

func TestChartTurnsOffTheMetricWithItsRules(t *testing.T) {
	t.Parallel()
	documents := render(t, "monitoring: {namespaceInfo: false, prometheusRule: {enabled: true}}")
	e2e.Must(t, e2e.Equal(only[struct{ Spec ruleFile }](t, documents, "PrometheusRule").Spec, decode[ruleFile](t, read(t, alertsPath))))
	e2e.Must(t, e2e.Contains(documents["Deployment"][0], "--enable-namespace-info=false"))
	// The value is absent after an upgrade that reuses an older release's values.
	manifest, err := chart.Template(t, "monitoring: {namespaceInfo: null}")
	e2e.Must(t, err)
	e2e.Must(t, e2e.Contains(string(manifest), "--enable-namespace-info=true"))
}

// recorded reports whether a query reads what the usage rules record. Only their names have colons.
func recorded(query string) bool { return strings.Contains(query, "root:") }

// podIn is what kube-state-metrics and a kubelet report of one pod.
func podIn(namespace string) (series []model.Metric) {
	for _, own := range []model.LabelSet{
		{model.MetricNameLabel: "kube_pod_container_resource_requests", "resource": "cpu"},
		{model.MetricNameLabel: "kube_pod_container_resource_requests", "resource": "memory"},
		{model.MetricNameLabel: "kube_pod_status_phase", "phase": "Running"},
		{model.MetricNameLabel: "container_cpu_usage_seconds_total"},
		{model.MetricNameLabel: "container_memory_working_set_bytes"},
	} {
		series = append(series, model.Metric(own.Merge(model.LabelSet{"namespace": model.LabelValue(namespace), "pod": "web", "container": "main"})))
	}
	return series
}

// places maps each namespace in hnc_namespace_info to "parent root".
func places(series []model.Metric) map[string]string {
	found := map[string]string{}
	for _, metric := range series {
		if metric[model.MetricNameLabel] == "hnc_namespace_info" {
			found[string(metric["namespace"])] = string(metric["parent"] + " " + metric["root"])
		}
	}
	return found
}
