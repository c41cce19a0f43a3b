# Which quota benchmarks to run, as a pattern: make bench-quota QUOTABENCH=Client
QUOTABENCH ?= .

.PHONY: bench-quota
bench-quota: build ## Measure what hierarchical quotas cost; needs an idle machine
	go test ./test/e2e/quota -run '^$$' -bench '$(QUOTABENCH)' -benchtime 1x -timeout 1h -v
