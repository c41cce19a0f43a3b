package monitoring_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/espalier-k8s/espalier/test/cluster"
	"github.com/espalier-k8s/espalier/test/e2e"
)

func TestQueriesAndReferenceMatchARunningManager(t *testing.T) {
	t.Parallel()
	c := e2e.Start(t, cluster.Options{Replicas: 1})
	tenant := e2e.NewTenant(t, c)
	child := e2e.Subnamespace(t, tenant, tenant.Root)
	grandchild := e2e.Child(t, c, child)
	e2e.Must(t, c.Admin.Run(t.Context(), `
apiVersion: hnc.x-k8s.io/v1alpha2
kind: HierarchicalResourceQuota
metadata: {name: budget}
spec: {hard: {configmaps: 10}}
`, "kubectl", "create", "-n", tenant.Root, "-f", "-").Err)

	var families cluster.Metrics
	e2e.Eventually(t, "the manager to expose what the reference lists", func() (err error) {
		if families, err = c.Replicas()[0].Metrics(t.Context()); err != nil {
			return err
		}
		return e2e.Equal(exposed(families), documented(t))
	})
	// Prometheus adds these labels, and the series up.
	scraped := model.LabelSet{"job": "espalier", "instance": "replica"}
	series := []model.Metric{{model.MetricNameLabel: "up"}}
	series = append(series, seriesOf(t, families)...)
	for i := range series {
		series[i] = model.Metric(scraped.Merge(model.LabelSet(series[i])))
	}
	e2e.Must(t, e2e.Equal(places(series), map[string]string{
		"default": " default", tenant.Root: " " + tenant.Root, child: tenant.Root + " " + tenant.Root, grandchild: child + " " + tenant.Root,
	}))
	series = append(series, podIn(grandchild)...)
	series = append(series, seriesOf(t, outageAsTheAPIServerSeesIt(t, c, tenant))...)

	var queries []string
	for _, panel := range targets(t) {
		if recorded(panel.Expr) {
			// The manager does not expose these, so have the rules produce them, with the label that the legend shows.
			queries = append(queries, fmt.Sprintf("%s and on (%s) hnc_namespace_info", panel.Expr, words(panel.LegendFormat)[0]))
			continue
		}
		e2e.Must(t, namesExist(panel.Expr, panel.LegendFormat, series))
		queries = append(queries, strings.ReplaceAll(panel.Expr, "$__rate_interval", "5m"))
	}
	for _, query := range alerts(t) {
		e2e.Must(t, namesExist(query, "", series))
	}
	// The other alerts need a fault that this cluster does not have.
	requireResults(t, append(queries, alerts(t)["EspalierUnreachable"]), series)
}

// exposed describes each of Espalier's own metrics as documented does.
func exposed(families cluster.Metrics) map[string]string {
	described := map[string]string{}
	for name, family := range families {
		if !strings.HasPrefix(name, "hnc_") {
			continue
		}
		var labels []string
		for _, label := range family.GetMetric()[0].GetLabel() {
			labels = append(labels, label.GetName())
		}
		described[name] = fmt.Sprint(strings.ToLower(family.GetType().String()), slices.Sorted(slices.Values(labels)))
	}
	return described
}

func documented(t *testing.T) map[string]string {
	t.Helper()
	described := map[string]string{}
	rows := regexp.MustCompile("(?m)^\\| `(\\w+)` \\| (\\w+) \\|([^|]*)\\|")
	for _, row := range rows.FindAllStringSubmatch(read(t, "docs/reference/metrics.md"), -1) {
		described[row[1]] = fmt.Sprint(row[2], slices.Sorted(slices.Values(words(row[3]))))
	}
	return described
}

func words(text string) []string { return regexp.MustCompile(`\w+`).FindAllString(text, -1) }

func seriesOf(t *testing.T, families cluster.Metrics) (series []model.Metric) {
	t.Helper()
	samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, slices.Collect(maps.Values(families))...)
	e2e.Must(t, err)
	for _, sample := range samples {
		series = append(series, sample.Metric)
	}
	return series
}

// outageAsTheAPIServerSeesIt kills the manager, has a request fail, and returns the API server's count of that.
func outageAsTheAPIServerSeesIt(t *testing.T, c *cluster.Cluster, tenant e2e.Tenant) cluster.Metrics {
	t.Helper()
	const name = "apiserver_admission_webhook_rejection_count"
	c.KillAll()
	e2e.Refused(t, tenant.Create(t.Context(), e2e.Anchor(tenant.Root, e2e.Name("sub"))), 500, "failed calling webhook")
	text, err := c.Admin.Clientset.CoreV1().RESTClient().Get().AbsPath("/metrics").SetHeader("Accept", "text/plain").DoRaw(t.Context())
	e2e.Must(t, err)
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(string(text)))
	e2e.Must(t, err)
	return cluster.Metrics{name: families[name]}
}

// namesExist returns an error unless each metric in a query is among the series, with every label that the
// query or its legend uses.
func namesExist(query, legend string, series []model.Metric) error {
	labelLists := regexp.MustCompile(`\{[^}]*\}|\bby \([^)]*\)`)
	query = regexp.MustCompile(`"[^"]*"|\[[^]]*\]`).ReplaceAllString(query, "")
	labels := words(legend + " " + strings.ReplaceAll(strings.Join(labelLists.FindAllString(query, -1), " "), "by (", "("))
	// What is left beside functions, numbers and operators is the names of metrics.
	rest := regexp.MustCompile(`\w+\s*\(|\b[\d.]+\b|\b(and|or|unless)\b`).ReplaceAllString(labelLists.ReplaceAllString(query, ""), " ")
	if len(words(rest)) == 0 {
		return fmt.Errorf("%s names no metric", query)
	}
	for _, name := range words(rest) {
		index := slices.IndexFunc(series, func(m model.Metric) bool { return string(m[model.MetricNameLabel]) == name })
		if index < 0 {
			return fmt.Errorf("%s: nothing exposes %s", query, name)
		}
		for _, label := range labels {
			if _, found := series[index][model.LabelName(label)]; !found {
				return fmt.Errorf("%s: %s has no label %s", query, name, label)
			}
		}
	}
	return nil
}

// requireResults has Prometheus's engine run each query over the series, with rising values, and return something.
func requireResults(t *testing.T, queries []string, series []model.Metric) {
	t.Helper()
	type input struct {
		Series string `json:"series"`
		Values string `json:"values"`
	}
	type check struct {
		Expr     string           `json:"expr"`
		EvalTime string           `json:"eval_time"`
		Samples  []map[string]int `json:"exp_samples"`
	}
	var test struct {
		Inputs []input `json:"input_series"`
		Checks []check `json:"promql_expr_test"`
	}
	for _, metric := range series {
		test.Inputs = append(test.Inputs, input{metric.String(), "1+1x5"})
	}
	for _, query := range queries {
		test.Checks = append(test.Checks, check{"count(" + query + ") > bool 0", "5m", []map[string]int{{"value": 1}}})
	}
	encoded, err := json.Marshal(test)
	e2e.Must(t, err)
	path := filepath.Join(t.TempDir(), "queries.yaml")
	rules, err := filepath.Abs(filepath.Join("..", "..", usagePath))
	e2e.Must(t, err)
	e2e.Must(t, os.WriteFile(path, fmt.Appendf(nil, `{"rule_files": [%q], "tests": [%s]}`, rules, encoded), 0o600))
	promtool(t, "test", "rules", path)
}

func TestMisspeltNamesAreCaught(t *testing.T) {
	t.Parallel()
	series := []model.Metric{{model.MetricNameLabel: "hnc_queue_depth", "lane": "bulk"}}
	for query, want := range map[string]string{
		`sum by (lane) (hnc_queue_depth{lane="x"}) > 0.5`:      "<nil>",
		`sum by (lane) (hnc_queue_depth) / rate(hnc_lost[5m])`: "nothing exposes hnc_lost",
		`sum by (lanes) (hnc_queue_depth)`:                     "has no label lanes",
		`hnc_queue_depth{line="bulk"}`:                         "has no label line",
		`vector(1)`:                                            "names no metric",
	} {
		e2e.Must(t, e2e.Contains(fmt.Sprint(namesExist(query, "{{lane}}", series)), want))
	}
}
