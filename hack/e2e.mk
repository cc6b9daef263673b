.PHONY: e2e
e2e: ## Test on a real one-node cluster (needs root and cgroup v1); E2E_FLAGS go to the test binary
	hack/e2e.sh $(E2E_FLAGS)
