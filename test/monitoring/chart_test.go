package monitoring_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/espalier-k8s/espalier/internal/chartaddons"
	"github.com/espalier-k8s/espalier/test/chart"
	"github.com/espalier-k8s/espalier/test/e2e"
)

// rendered holds the documents of a manifest, by kind.
type rendered map[string][]string

func render(t *testing.T, values string) rendered {
	t.Helper()
	manifest, err := chart.Template(t, values)
	e2e.Must(t, err)
	documents := rendered{}
	for document := range strings.SplitSeq(string(manifest), "\n---\n") {
		kind := decode[metav1.TypeMeta](t, document).Kind
		documents[kind] = append(documents[kind], document)
	}
	return documents
}

func only[T any](t *testing.T, documents rendered, kind string) T {
	t.Helper()
	if len(documents[kind]) != 1 {
		t.Fatalf("%d objects of kind %s, want one", len(documents[kind]), kind)
	}
	return decode[T](t, documents[kind][0])
}

func TestDefaultInstallNeedsNoPrometheusOperator(t *testing.T) {
	t.Parallel()
	documents := render(t, "")
	e2e.Must(t, e2e.Equal(slices.Concat(documents["ServiceMonitor"], documents["PrometheusRule"]), nil))
}

func TestChartDeliversTheMonitorTheRulesAndTheDashboard(t *testing.T) {
	t.Parallel()
	documents := render(t, `
namespace: platform
monitoring:
  serviceMonitor: {enabled: true, labels: {release: "true"}}
  prometheusRule: {enabled: true}
  dashboard: {enabled: true}
`)
	groups := slices.Concat(decode[ruleFile](t, read(t, alertsPath)).Groups, decode[ruleFile](t, read(t, usagePath)).Groups)
	e2e.Must(t, e2e.Equal(only[struct{ Spec ruleFile }](t, documents, "PrometheusRule").Spec.Groups, groups))

	documents["ConfigMap"] = slices.DeleteFunc(documents["ConfigMap"], func(document string) bool {
		return decode[corev1.ConfigMap](t, document).Name == chartaddons.ConfigMapName
	})
	dashboard := only[corev1.ConfigMap](t, documents, "ConfigMap")
	e2e.Must(t, e2e.Equal(strings.TrimSpace(dashboard.Data["espalier.json"]), strings.TrimSpace(read(t, dashboardPath))))
	e2e.Must(t, e2e.Equal(dashboard.Labels["grafana_dashboard"], "1"))

	monitor := only[struct {
		Metadata metav1.ObjectMeta
		Spec     struct {
			JobLabel  string
			Selector  metav1.LabelSelector
			Endpoints []struct{ Port string }
		}
	}](t, documents, "ServiceMonitor")
	e2e.Must(t, e2e.Equal(monitor.Metadata.Labels["release"], "true"))
	var scraped []string
	for _, document := range documents["Service"] {
		service := decode[corev1.Service](t, document)
		if service.Namespace != monitor.Metadata.Namespace || !labels.SelectorFromSet(monitor.Spec.Selector.MatchLabels).Matches(labels.Set(service.Labels)) {
			continue
		}
		for _, port := range service.Spec.Ports {
			if port.Name == monitor.Spec.Endpoints[0].Port {
				scraped = append(scraped, service.Namespace+" port "+port.TargetPort.String()+" as job "+service.Labels[monitor.Spec.JobLabel])
			}
		}
	}
	e2e.Must(t, e2e.Equal(scraped, []string{"platform port metrics as job espalier"}))
}
