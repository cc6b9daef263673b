#!/bin/bash
# Installs a pinned development tool under bin/tools, once, and prints where it is.
#   tool.sh envtest         the folder of kube-apiserver, etcd and kubectl
#   tool.sh golangci-lint   the program
#   tool.sh python          the folder of ruff and mypy
# Programs come from conda-forge where there is micromamba, and from their makers otherwise.
set -euo pipefail
tools=$(cd "$(dirname "$0")/.." && pwd)/bin/tools
conda() { # NAME PACKAGE...
  [ -e "$tools/$1/installed" ] || { micromamba create -q -y -p "$tools/$1" -c conda-forge "${@:2}" >&2 && touch "$tools/$1/installed"; }
}
has_conda() { command -v micromamba >/dev/null; }

case ${1:-} in
envtest)
  if [ -n "${KUBEBUILDER_ASSETS:-}" ]; then
    echo "$KUBEBUILDER_ASSETS"
  elif has_conda && [ "$(uname)" = Linux ]; then
    conda envtest kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16
    echo "$tools/envtest/bin"
  else
    go run sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.25.3 use 1.34 --bin-dir "$tools/envtest" -p path
  fi
  ;;
golangci-lint)
  version=2.12.2
  if has_conda; then
    conda lint golangci-lint=$version
  else
    GOBIN=$tools/lint/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version
  fi
  echo "$tools/lint/bin/golangci-lint"
  ;;
python)
  if [ ! -x "$tools/python/bin/mypy" ]; then
    python3 -m venv "$tools/python"
    "$tools/python/bin/pip" install -q ruff==0.17.8 mypy==2.5.0 >&2
  fi
  echo "$tools/python/bin"
  ;;
*)
  sed -n '2,6p' "$0" >&2
  exit 2
  ;;
esac
