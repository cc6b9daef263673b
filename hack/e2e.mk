.PHONY: e2e
e2e: ## Test on a real one-node cluster (needs root and cgroup v1); E2E_FLAGS go to the test binary
	hack/cluster.sh install
	PATH=$$(hack/cluster.sh path):$$PATH go test -run '^TestOnS3$$' ./runtime/artifact/store
	hack/e2e.sh $(E2E_FLAGS)
