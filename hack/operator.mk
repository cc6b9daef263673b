IMG ?= localhost/unirvqa:dev
INSTALL_MANIFEST = go run ./charts/generate -image '$(IMG)' $(if $(VALUES),-values '$(VALUES)')

.PHONY: manifests installer deploy undeploy bench-idle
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
