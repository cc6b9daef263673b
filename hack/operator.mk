IMG ?= localhost/unirvqa:dev
INSTALL_MANIFEST = go run ./charts/generate -image '$(IMG)' $(if $(VALUES),-values '$(VALUES)')

.PHONY: manifests installer deploy undeploy bench-idle bench-sync-cluster
manifests: ## Generate the CRDs, and config/ from the chart
	go generate ./api/... ./charts/...

installer: ## Write bin/install.yaml for the image IMG and the chart values in the file VALUES
	mkdir -p bin
	$(INSTALL_MANIFEST) > bin/install.yaml

deploy: installer ## Install the operator in the current kubeconfig's cluster
	kubectl apply -f bin/install.yaml

undeploy: installer ## Remove the operator, with every model, knowledge base and Endpoint
	kubectl delete --ignore-not-found -f bin/install.yaml

bench-idle: ## Measure the manager with 500 idle Endpoints (needs what e2e needs)
	hack/bench-idle

bench-sync-cluster: ## Measure an edit's way from git to the gateway, among 117,659 passages (needs what e2e needs)
	@figures=$$(mktemp); hack/e2e.sh -test.run '^TestSyncFigures$$' -sync "$$figures" -glosses '$(abspath $(DATA))/knowledge/wordnet.jsonl.gz' >&2; \
	status=$$?; cat "$$figures"; rm "$$figures"; exit $$status
