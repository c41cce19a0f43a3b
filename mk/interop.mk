# Both folders are modules of their own, so no other target downloads or compiles cert-manager or Flux.
INTEROP_MODULES := test/tools/cert-manager test/interop

.PHONY: test-interop lint-interop
test-interop: build lint-interop $(HELM) ## Test beside the real cert-manager, and with Flux's apply library
	go -C test/tools/cert-manager build -buildvcs=false -o '$(CURDIR)/bin/cert-manager/' ./...
	@go run ./test/cluster/fetch
	HELM=$(HELM) go -C test/interop test -count=1 -timeout=20m ./... $(TESTFLAGS)

lint-interop: $(GOLANGCI_LINT)
	for module in $(INTEROP_MODULES); do \
		go -C $$module mod tidy -diff || { echo "$$module/go.mod is out of date: run go -C $$module mod tidy" >&2; exit 1; }; \
		(cd $$module && go vet ./... && $(GOLANGCI_LINT) run ./...) || exit; \
	done
