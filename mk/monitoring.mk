# Rules need no service discovery, and the clients for it take minutes to compile.
PROMTOOL := $(call tool,promtool)
$(PROMTOOL): export GOFLAGS += -tags=remove_all_sd

test: $(PROMTOOL)
test: export PROMTOOL := $(PROMTOOL)

GENERATORS += generate-monitoring

.PHONY: generate-monitoring
generate-monitoring: $(HELM)
	$(RENDER) --set monitoring.serviceMonitor.enabled=true,monitoring.prometheusRule.enabled=true \
		--show-only templates/monitoring/service-monitor.yaml --show-only templates/monitoring/prometheus-rule.yaml \
		> config/monitoring/prometheus-operator.yaml
