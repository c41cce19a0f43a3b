.DEFAULT_GOAL := build
.DELETE_ON_ERROR:

# The local cluster's Kubernetes: 1.30, 1.34, 1.37 or a full version. Empty picks the quickest to get.
export K8S_VERSION ?=
# What `make test` runs, and further flags for it: make test PACKAGES=./test/e2e/core TESTFLAGS='-run Birth -v'
PACKAGES ?= ./...
TESTFLAGS ?=
# kubectl's libraries can load Go plugins for Kustomize. Without that, the plugin and its tests link in half the time.
TAGS := -tags=kustomize_disable_go_plugin_support

CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/espalier

# $(call tool,NAME) is the program that the module test/tools/NAME pins. Its path changes with the pins,
# so checkouts can share the cache. Name it as a prerequisite to have it built.
tool = $(CACHE)/tools/$(firstword $(shell cat test/tools/$(1)/go.mod test/tools/$(1)/go.sum | cksum))/$(1)
CONTROLLER_GEN := $(call tool,controller-gen)
GOLANGCI_LINT := $(call tool,golangci-lint)
HELM := $(call tool,helm)

$(CACHE)/tools/%:
	@echo "Building $(@F) (once)"
	go -C test/tools/$(@F) build -buildvcs=false -o $@ tool

.PHONY: help
help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

.PHONY: build
build: ## Build bin/manager and bin/kubectl-hns
	go build $(TAGS) -o bin/ ./cmd/...

# Collecting garbage less often saves CPU in the linker, the tests and the programs that they start. `make verify` runs go vet.
.PHONY: test
test: build $(HELM) ## Run the unit, property and end-to-end tests
	@go run ./test/cluster/fetch
	GOGC=400 HELM=$(HELM) go test $(TAGS) -p 3 -vet=off -count=1 -timeout=20m $(PACKAGES) $(TESTFLAGS)

# The folders that hold the unit and property tests. `make soak` puts a whole manager under the race detector.
RACE_PACKAGES ?= ./api/... ./cmd/... ./internal/...

# Two defaults are turned off to save time: `make verify` has run go vet, and each test program would wait a second at its exit.
.PHONY: test-race
test-race: ## Run the unit and property tests with the race detector
	GORACE=atexit_sleep_ms=0 go test -race -vet=off -count=1 $(RACE_PACKAGES) $(TESTFLAGS)

.PHONY: demo cluster
demo: ## Play a tenant's first steps on a local cluster
cluster: ## Keep a local cluster running, with Espalier installed
demo cluster:
	@echo "Building Espalier; the first build takes a few minutes"
	@$(MAKE) --no-print-directory build
	go build -o bin/local-cluster ./test/demo
	@exec bin/local-cluster $@

# Each generator is a target that writes below the working directory. Files in mk/ may add to both lists.
GENERATORS := generate-api generate-manifests
GENERATED_FROM := Makefile go.mod go.sum $(wildcard mk) api cmd config internal test $(wildcard docs)

-include mk/*.mk

.PHONY: generate generate-api generate-manifests
generate: $(GENERATORS) ## Regenerate deep copies, CRDs and install manifests

generate-api: $(CONTROLLER_GEN)
	rm -f config/chart/files/crds/*.yaml
	$(CONTROLLER_GEN) object crd paths=./api/... output:crd:dir=config/chart/files/crds

RENDER = $(HELM) template hnc config/chart --namespace hnc-system --kube-version 1.30.0

generate-manifests: generate-api $(HELM)
	rm -f config/install*.yaml
	$(RENDER) > config/install.yaml
	for values in $(wildcard config/variants/*.yaml); do \
		$(RENDER) --values $$values > config/install-$${values##*/} || exit; \
	done

.PHONY: verify verify-generated lint
verify: verify-generated lint ## Check that generated files are current, and lint

# Generating in a copy leaves the checkout as it is, committed or not.
verify-generated:
	go mod tidy -diff
	@copy=$$(mktemp -d) && trap 'rm -rf "$$copy"' EXIT && cp -R $(GENERATED_FROM) "$$copy" && \
	$(MAKE) --no-print-directory -C "$$copy" generate && \
	for path in $(GENERATED_FROM); do \
		diff -ru $$path "$$copy/$$path" || { echo "Generated files are out of date: run make generate" >&2; exit 1; }; \
	done

lint: $(GOLANGCI_LINT) ## Run go vet and golangci-lint on PACKAGES
	go vet $(PACKAGES)
	$(GOLANGCI_LINT) run $(PACKAGES)
