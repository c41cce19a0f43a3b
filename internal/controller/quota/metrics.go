package quota

import "github.com/prometheus/client_golang/prometheus"

// collector reads the books at each scrape, so that a deleted quota leaves no series behind.
type collector struct {
	books       *Books
	limit, used *prometheus.Desc
}

func newCollector(books *Books) collector {
	labels := []string{"namespace", "quota", "resource"}
	return collector{
		books: books,
		limit: prometheus.NewDesc("hnc_quota_limit", "A hierarchical quota's limit, in cores, bytes or objects. Only the leader reports it.", labels, nil),
		used:  prometheus.NewDesc("hnc_quota_used", "What a hierarchical quota's subtree uses, in the same unit. Only the leader reports it.", labels, nil),
	}
}

// Describe implements prometheus.Collector.
func (c collector) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- c.limit
	descriptions <- c.used
}

// Collect implements prometheus.Collector.
func (c collector) Collect(metrics chan<- prometheus.Metric) {
	if c.books.leader.Load() == nil {
		return
	}
	for _, holder := range c.books.holders() {
		for _, q := range c.books.HeldBy(holder) {
			total := c.books.Total(q)
			for name, limit := range q.Hard {
				used := total[name]
				metrics <- prometheus.MustNewConstMetric(c.limit, prometheus.GaugeValue, limit.AsFloat64Slow(), holder, q.Name, string(name))
				metrics <- prometheus.MustNewConstMetric(c.used, prometheus.GaugeValue, used.AsFloat64Slow(), holder, q.Name, string(name))
			}
		}
	}
}
