# make soak SEED=7 DURATION=30m RACE=0. No round begins after DURATION, or after OPERATIONS operations.
SEED ?= $(shell date +%s)
DURATION ?= 5m
OPERATIONS ?= 100000
RACE ?= 1

SOAK_RACE = $(filter-out 0 false no,$(RACE))
SOAK_BIN = $(CURDIR)/bin$(if $(SOAK_RACE),/race)

# The silence outlasts the manager's longest period, the recount of quotas.
.PHONY: soak soak-hostile
soak: ## Send random requests while replicas and the API server fail (SEED, DURATION, RACE)
soak-hostile: ## The same, from a tenant who sends whatever RBAC allows
soak soak-hostile:
	go build $(if $(SOAK_RACE),-race) -o '$(SOAK_BIN)/manager' ./cmd/manager
	ESPALIER_BIN='$(SOAK_BIN)' go test -count=1 -timeout=0 -v ./test/soak -run $(if $(filter soak,$@),PromisesHold,Hostile) \
		-seed=$(SEED) -duration=$(DURATION) -operations=$(OPERATIONS) -silence=65s
