.DEFAULT_GOAL := help
# The folder of public photos, questions and knowledge that benchmarks and evaluations read.
DATA ?= ../shared/data

.PHONY: help build demo test test-real lint generate check-generated dist test-dist bench-search bench-answer bench-sync bench-wide bench-pictures evaluate
help: ## List the targets
	@grep -h -E '^[a-z0-9-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 18

build: ## Build bin/unirvqa and the kubectl plugin
	go build -o bin/ ./cmd/unirvqa ./cmd/kubectl-unirvqa
	ln -sf kubectl-unirvqa bin/kubectl_complete-unirvqa

demo: build ## Fetch the model (3.8 GB, once) and answer a question about a photo
	bin/unirvqa ask examples/zoo/photos/raccoon.jpg "What does this animal eat?" --knowledge examples/zoo/knowledge

test: ## Run the tests: tiny models, a real ONNX Runtime and a real API server
	assets=$$(hack/tool.sh envtest) && KUBEBUILDER_ASSETS=$$assets go test -timeout 20m ./...

test-real: ## Run the tests that use the real models
	go test -tags real -timeout 20m -p 1 -run Real $$(git grep -l '^//go:build real' -- '*_test.go' | sed 's|/[^/]*$$||; s|^|./|' | sort -u)

lint: ## Run golangci-lint, ruff and mypy
	lint=$$(hack/tool.sh golangci-lint) && $$lint run
	tools=$$(hack/tool.sh python) && $$tools/ruff check . && $$tools/ruff format --check . && $$tools/mypy

generate: ## Write the assembly, the CRDs, the manifests and the field references
	go generate ./...

check-generated: ## Fail if a generated file is out of date
	hack/check-generated.sh

dist: ## Pack the programs, ONNX Runtime's library and the licences into dist/
	hack/dist.sh

test-dist: ## Clone the last commit, pack it, and ask the unpacked program a question with no network
	go test -tags dist -count 1 -timeout 20m ./test/dist

bench-search: ## Hold default search against exact search and four peers, which it installs (6 GB); it takes hours
	go run ./hack/bench-search -data $(DATA)

bench-answer: build ## Hold encoding, answers and 16 callers against PyTorch, which it installs
	go run ./hack/bench-answer -data $(DATA)

bench-sync: build ## Time edits and builds, kill builds, and grow an index into new topics
	go run ./hack/bench-sync -data $(DATA)

bench-wide: build ## Time every command and route, cold and warm, on tiny and large inputs
	go run ./hack/bench-wide -data $(DATA)

bench-pictures: ## Match altered photos against a catalogue of 800
	go run ./hack/bench-pictures -photos $(DATA)/photos/imagenet

evaluate: build ## Score the three test sets in int8 and fp32; a stopped run resumes
	python3 hack/evaluate.py $(DATA)

include hack/*.mk
