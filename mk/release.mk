# What `make release` builds; docs/contributing/releasing.md describes each.
VERSION ?= $(shell sed -n 's/^appVersion: *//p' config/chart/Chart.yaml)
IMAGE ?= espalier/manager
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
RELEASE_URL ?= https://github.com/espalier-k8s/espalier/releases/download

ACTIONLINT := $(call tool,actionlint)
CRANE := $(call tool,crane)

# The values travel in the environment, where no shell reads them.
export VERSION IMAGE PLATFORMS RELEASE_URL

.PHONY: release push
release: ## Build the image, chart, manifests and plugin into dist/
push: ## Build the release, and push its image: make push IMAGE=registry.example.com/espalier/manager
release push: $(HELM)
	@HELM=$(HELM) go -C tools/release run . -checkout ../.. -push=$(if $(filter push,$@),true,false)

.PHONY: test-release
test-release: $(HELM) $(CRANE) ## Build a release for this machine, and install and run what it holds
	go -C tools/release test ./...
	@go run ./test/cluster/fetch
	HELM=$(HELM) CRANE=$(CRANE) go test -tags release -count=1 -timeout=40m ./test/release $(TESTFLAGS)

.PHONY: verify-release
verify: verify-release
verify-release: $(ACTIONLINT) $(GOLANGCI_LINT)
	$(ACTIONLINT) .github/workflows/*.yaml
	go -C tools/release mod tidy -diff
	cd tools/release && $(GOLANGCI_LINT) run ./...
	$(GOLANGCI_LINT) run --build-tags release ./test/release
