package quota

import "github.com/prometheus/client_golang/prometheus"

// collector reads the cache at each scrape, so that a deleted quota leaves no series behind.
type collector struct {
	cache       *Cache
	limit, used *prometheus.Desc
}

func newCollector(cache *Cache) collector {
	labels := []string{"namespace", "quota", "resource"}
	return collector{
		cache: cache,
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
	if c.cache.leader.Load() == nil {
		return
	}
	for _, quotaNamespace := range c.cache.quotaNamespaces() {
		for _, q := range c.cache.QuotasIn(quotaNamespace) {
			total := c.cache.Total(q)
			for name, limit := range q.Hard {
				used := total[name]
				metrics <- prometheus.MustNewConstMetric(c.limit, prometheus.GaugeValue, limit.AsFloat64Slow(), quotaNamespace, q.Name, string(name))
				metrics <- prometheus.MustNewConstMetric(c.used, prometheus.GaugeValue, used.AsFloat64Slow(), quotaNamespace, q.Name, string(name))
			}
		}
	}
}
