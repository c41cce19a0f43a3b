package cluster

import (
	"bytes"
	"context"
	"slices"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Metrics is one scrape, by the name of each family.
type Metrics map[string]*dto.MetricFamily

// Metrics scrapes the replica.
func (r *Replica) Metrics(ctx context.Context) (Metrics, error) {
	return parseMetrics(fetch(ctx, r.MetricsURL()))
}

// APIServerMetrics scrapes the API server.
func (c *Cluster) APIServerMetrics(ctx context.Context) (Metrics, error) {
	return parseMetrics(c.Admin.Clientset.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(ctx))
}

func parseMetrics(text []byte, err error) (Metrics, error) {
	if err != nil {
		return nil, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	return parser.TextToMetricFamilies(bytes.NewReader(text))
}

// Sum adds up the series of a family that have all the given labels, each written "name=value".
// A histogram counts as its number of observations. Found is false if no series matches.
func (m Metrics) Sum(family string, labels ...string) (sum float64, found bool) {
	for _, series := range m[family].GetMetric() {
		matches := 0
		for _, label := range series.GetLabel() {
			if slices.Contains(labels, label.GetName()+"="+label.GetValue()) {
				matches++
			}
		}
		if matches == len(labels) {
			found = true
			sum += series.GetGauge().GetValue() + series.GetCounter().GetValue() + series.GetUntyped().GetValue() +
				float64(series.GetHistogram().GetSampleCount())
		}
	}
	return sum, found
}

// Work is what the running replicas have done since they started.
type Work struct {
	// Turns counts the reconciles of the controllers that work on namespaces.
	Turns int
	// Reads and Writes count requests to the API server. Dry runs are writes.
	Reads, Writes int
}

// Since returns what has been done after an earlier count.
func (w Work) Since(earlier Work) Work {
	return Work{Turns: w.Turns - earlier.Turns, Reads: w.Reads - earlier.Reads, Writes: w.Writes - earlier.Writes}
}

// Work adds up the metrics of the given replicas, or of all.
func (c *Cluster) Work(ctx context.Context, replicas ...*Replica) (work Work, err error) {
	if len(replicas) == 0 {
		replicas = c.Replicas()
	}
	for _, replica := range replicas {
		metrics, err := replica.Metrics(ctx)
		if err != nil {
			return work, err
		}
		count := func(family, label string, values ...string) (total int) {
			for _, value := range values {
				sum, _ := metrics.Sum(family, label+"="+value)
				total += int(sum)
			}
			return total
		}
		work.Turns += count("hnc_queue_lag_seconds", "controller", "propagation", "hierarchy", "subnamespace")
		work.Reads += count("rest_client_requests_total", "method", "GET")
		work.Writes += count("rest_client_requests_total", "method", "POST", "PUT", "PATCH", "DELETE")
	}
	return work, nil
}
