.PHONY: bench-gateway
bench-gateway: ## Measure the gateway on the e2e cluster; ONLY=Overhead, Wakes, Changes or ColdStart runs one part
	@figures=$$(mktemp); hack/e2e.sh -test.run 'TestGatewayFigures/$(ONLY)' -figures "$$figures" >&2; \
	status=$$?; cat "$$figures"; rm "$$figures"; exit $$status
