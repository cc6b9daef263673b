.PHONY: bench-graph
bench-graph: ## Hold the graph network against PyTorch Geometric's, which it installs
	go run ./hack/bench-graph
