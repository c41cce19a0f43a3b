package config

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/espalier-k8s/espalier/internal/view"
)

// namespaceInfo reads the view at each scrape, so that a deleted or moved namespace leaves no series behind.
type namespaceInfo struct {
	view *view.View
	info *prometheus.Desc
}

// NewNamespaceInfo returns the collector of each namespace's place in its tree. It needs no lease, so a failover leaves no gap.
func NewNamespaceInfo(v *view.View) prometheus.Collector {
	return namespaceInfo{view: v, info: prometheus.NewDesc("hnc_namespace_info",
		"1 for each managed namespace, with its parent and the root of its tree. Every replica reports it.", []string{"namespace", "parent", "root"}, nil)}
}

// Describe implements prometheus.Collector.
func (c namespaceInfo) Describe(descriptions chan<- *prometheus.Desc) { descriptions <- c.info }

// Collect implements prometheus.Collector.
func (c namespaceInfo) Collect(metrics chan<- prometheus.Metric) {
	// A replica that has not read every HierarchyConfiguration would take children for roots.
	if !c.view.Synced() {
		return
	}
	settings := c.view.Settings()
	for _, name := range c.view.Names() {
		node := c.view.Node(name)
		if !settings.Manages(node) {
			continue
		}
		// The parent is free text, so do not let one that is not UTF-8 fail the whole scrape.
		if metric, err := prometheus.NewConstMetric(c.info, prometheus.GaugeValue, 1, name, node.Parent(), c.view.TreeOf(name)); err == nil {
			metrics <- metric
		}
	}
}
