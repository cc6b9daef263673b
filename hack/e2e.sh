#!/bin/bash
# Runs test/e2e on a new cluster from hack/cluster.sh, with an image built from the Dockerfile,
# and takes the cluster down whatever happens. Arguments go to the test binary:
#   hack/e2e.sh -test.run Gate      some tests
#   hack/e2e.sh -test.short         all but the one with the real model
# Runs on one machine take turns.
set -euo pipefail
cd "$(dirname "$0")/.."
export K8S_BASE=${K8S_BASE:-${TMPDIR:-/tmp}/e2e-cluster} E2E_IMAGE=localhost/unirvqa:e2e
export E2E_HOST=10.200.0.1 E2E_ON_NODE=1
mkdir -p "$K8S_BASE"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The cluster has no network, so all is fetched first.
go mod download
go run ./hack/onnxruntime "$work/onnxruntime"
go test -c -tags e2e -o "$work/e2e.test" ./test/e2e
(cd test/e2e && "$work/e2e.test" -fetch "$@")

exec 9>"$K8S_BASE/lock"
flock -n 9 || { echo "waiting for another run to leave the cluster"; flock 9; }
cluster() { hack/cluster.sh "$@" 9>&-; }
cluster install
PATH=$(cluster path):$PATH go test -run '^TestOnS3$' ./runtime/artifact/store

trap 'cluster down; rm -rf "$work"' EXIT
cluster down
cluster up
cluster exec hack/e2e-image.sh "$E2E_IMAGE"
echo "the image is loaded after ${SECONDS}s"
cluster exec env -C test/e2e "$work/e2e.test" -test.v -test.timeout 20m -test.parallel 3 "$@"
echo "passed in ${SECONDS}s"
