#!/bin/bash
# Packs dist/unirvqa-OS-ARCH.tar.gz, for the platform that Go builds for: the programs,
# ONNX Runtime's library, the licences, the manual, the examples
# and the operator's manifests. Another platform needs its C compiler:
#   GOARCH=arm64 CC=aarch64-linux-gnu-gcc hack/dist.sh
set -euo pipefail
cd "$(dirname "$0")/.."
export CGO_ENABLED=1
os=$(go env GOOS) arch=$(go env GOARCH)
name=unirvqa-$os-$arch
out=dist/$name
programs=(./cmd/unirvqa ./cmd/kubectl-unirvqa)

rm -rf "$out"
env -u GOOS -u GOARCH -u CC go run ./hack/onnxruntime -os "$os" -arch "$arch" "$out"
go build -ldflags '-s -w' -o "$out/bin/" "${programs[@]}"
ln -s kubectl-unirvqa "$out/bin/kubectl_complete-unirvqa"
git ls-files -z LICENSE ':(glob)*.md' docs examples config charts/unirvqa ':!*.go' | tar -c --null -T - | tar -x -C "$out"
hack/licences.sh "$out" "${programs[@]}"

tar -C dist -czf "$out.tar.gz" "$name"
rm -r "$out"
(cd dist && { sha256sum ./*.tar.gz 2>/dev/null || shasum -a 256 ./*.tar.gz; } >SHA256SUMS)
echo "$out.tar.gz"
