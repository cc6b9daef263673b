.PHONY: test-arm
# Naming the kernel fails the tests if it is not on offer. Those that are skipped take minutes under
# emulation. A Cortex-A53 lacks SDOT, so the last run dies if that kernel is offered there.
test-arm: ## Test the NEON kernels, and the choice of them, under qemu
	qemu=$$(hack/tool.sh qemu-aarch64) && export GOOS=linux GOARCH=arm64 CGO_ENABLED=0 && \
	UNIRVQA_KERNEL=neon go test -exec "$$qemu -cpu neoverse-n1" -skip 'Staged|TestFiltered|TestTheStages' ./runtime/plaid/internal/kernel ./runtime/plaid && \
	go test -exec "$$qemu -cpu cortex-a53" ./runtime/plaid/internal/kernel ./runtime/concept/internal/kernel
