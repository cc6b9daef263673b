#!/bin/bash
# Fails if `go generate` or `go mod tidy` would change the working tree, and shows how.
set -euo pipefail
cd "$(dirname "$0")/.."
index=$(mktemp -u)
trap 'rm -f "$index"' EXIT
snapshot() { GIT_INDEX_FILE=$index git add -A && GIT_INDEX_FILE=$index git write-tree; }

before=$(snapshot)
go generate ./...
go mod tidy
git diff --exit-code "$before" "$(snapshot)" || {
  echo "generated files were out of date; commit the changes above" >&2
  exit 1
}
