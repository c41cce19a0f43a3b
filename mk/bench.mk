# Flags for the benchmark: make bench BENCHFLAGS='-only wide -namespaces 1000'
BENCHFLAGS ?=

.PHONY: bench
bench: build ## Measure scaling and fairness; needs Linux and an idle machine
	go run ./test/bench $(BENCHFLAGS)
