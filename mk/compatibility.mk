# docs/contributing/releasing.md says how a release is pinned. RELEASE names it, and FROM is the absolute path of its checkout.
export RELEASE FROM

.PHONY: capture-state
capture-state: ## Record what a release stores: make capture-state RELEASE=release-1 FROM=/path/to/its/checkout
	$(MAKE) -C "$${FROM:?give the path of a checkout}" build
	@go run ./test/cluster/fetch
	go test -tags capture -count=1 -run TestCapture ./test/e2e/upgrade $(TESTFLAGS)

.PHONY: lint-capture
verify: lint-capture
lint-capture: $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run --build-tags capture ./test/e2e/upgrade

# Today's tool runs in a copy of the release, and so reads the release's own code.
.PHONY: capture-offered
capture-offered: ## List what a release offers: make capture-offered RELEASE=release-1 FROM=/path/to/its/checkout
	copy=$$(mktemp -d) && trap 'rm -rf "$$copy"' EXIT && \
	(cd "$${FROM:?give the path of a checkout}" && cp -R go.mod go.sum api config internal "$$copy") && \
	cp -R tools/reference "$$copy" && go -C "$$copy" run ./reference list > "$$copy/list" && \
	cp "$$copy/list" "tools/reference/offered/$${RELEASE:?give the release a name}.txt"

.PHONY: verify-offered
verify: verify-offered
verify-offered: ## Check that all that a release offered is still there
	go run ./tools/reference check tools/reference/offered/*.txt
