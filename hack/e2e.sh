#!/bin/bash
# Runs test/e2e on a new cluster from hack/cluster.sh, with an image built from the Dockerfile,
# and takes the cluster down whatever happens. Arguments go to the test binary:
#   hack/e2e.sh -test.run Gate      some tests
#   hack/e2e.sh -test.short         all but those with the real model
# E2E_REUSE_IMAGE=1 takes the last run's image, for when only the tests or the chart have changed.
# Runs on one machine take turns. The cluster's logs stay in $K8S_BASE/state/log.
set -euo pipefail
cd "$(dirname "$0")/.."
export K8S_BASE=${K8S_BASE:-${TMPDIR:-/tmp}/e2e-cluster} E2E_IMAGE=localhost/unirvqa:e2e
export E2E_HOST=10.200.0.1 E2E_ON_NODE=1
mkdir -p "$K8S_BASE"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
archive=$K8S_BASE/image.tar
build=1
[ -z "${E2E_REUSE_IMAGE:-}" ] || [ ! -s "$archive" ] || build=

# The cluster has no network, so all is fetched first. It is compiled before the turn begins.
if [ -n "$build" ]; then
  go mod download
  go run ./hack/onnxruntime "$work/onnxruntime"
  go list -export ./cmd/... >/dev/null
fi
for tool in minio registry; do hack/tool.sh $tool >/dev/null; done
go test -c -tags e2e -vet off -ldflags '-s -w' -o "$work/e2e.test" ./test/e2e
go build -o "$work/" ./cmd/kubectl-unirvqa
export PATH=$work:$PATH
(cd test/e2e && "$work/e2e.test" -fetch "$@")

exec 9>"$K8S_BASE/lock"
flock -n 9 || { echo "waiting for another run to leave the cluster"; flock 9; }
cluster() { hack/cluster.sh "$@" 9>&-; }
cluster install
trap 'cluster down; rm -rf "$work"' EXIT
cluster down
cluster up
[ -z "$build" ] || cluster exec hack/e2e-image.sh "$E2E_IMAGE" "$archive"
cluster exec ctr images import "$archive"
echo "the image is loaded after ${SECONDS}s"
cluster exec env -C test/e2e "$work/e2e.test" -test.v -test.timeout 25m -test.parallel 4 "$@"
echo "passed in ${SECONDS}s"
