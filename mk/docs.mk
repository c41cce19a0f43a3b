GENERATORS += generate-reference
GENERATED_FROM += tools

.PHONY: generate-reference
generate-reference: generate-api
	go run ./tools/reference
