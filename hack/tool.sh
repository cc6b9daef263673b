#!/bin/bash
# Installs a pinned development tool under bin/tools, once, and prints where it is.
#   tool.sh envtest         the folder of kube-apiserver, etcd and kubectl
#   tool.sh golangci-lint   the program
#   tool.sh python          the folder of ruff and mypy
#   tool.sh minio           the program: an S3 server
#   tool.sh registry        the program: an OCI registry, from Debian where there is apt
#   tool.sh emulators       the folder of azurite-blob and fake-gcs-server
#   tool.sh qemu-aarch64    the program, from Debian unless it is on the path
#   tool.sh chromium        the program, from Debian unless it is on the path or $CHROMIUM names it
#   tool.sh playwright      the folder of the Node.js package that drives it
#   tool.sh openai          a Python that has OpenAI's client
#   tool.sh next-plaid      the program that runs that peer, compiled for this CPU
#   tool.sh tachiom         a Python that has that peer, on x86-64 Linux
#   tool.sh trainer         the folder of unirvqa-train, pytest and a Python that has PyTorch and transformers
#   tool.sh pyg             a Python that has PyTorch Geometric, and with micromamba its native kernels
#   tool.sh torch-peers     a Python that has fast-plaid and xtr-warp-rs (5 GB)
# Programs come from conda-forge where there is micromamba, and from their makers otherwise.
set -euo pipefail
tools=$(cd "$(dirname "$0")/.." && pwd)/bin/tools
conda() { # NAME PACKAGE...
  [ -e "$tools/$1/installed" ] || { micromamba create -q -y -p "$tools/$1" -c conda-forge "${@:2}" >&2 && touch "$tools/$1/installed"; }
}
has_conda() { command -v micromamba >/dev/null; }
own_apt() { # NAME
  # With lists of its own, apt needs no root and changes nothing outside this folder.
  mkdir -p "$tools/$1/apt/partial"
  cd "$tools/$1/apt"
  apt=(apt-get -qq -o "Dir::State::Lists=$PWD" -o "Dir::Cache=$PWD" -o "APT::Sandbox::User=$(id -un)")
}
debian() ( # NAME PACKAGE PROGRAM
  own_apt "$1"
  { apt-get -qq download "$2" 2>/dev/null || { "${apt[@]}" update && "${apt[@]}" download "$2"; }; } >&2
  dpkg-deb --fsys-tarfile "$2"_*.deb | tar -x "./usr/bin/$3"
  mv "usr/bin/$3" "../$1"
  cd .. && rm -r apt
)
debian_tree() ( # NAME PACKAGE...: unpacks them, with the packages that they need and this machine lacks
  own_apt "$1"
  "${apt[@]}" update >&2
  mkdir -p archives/partial
  "${apt[@]}" -o Debug::NoLocking=1 install --download-only --no-install-recommends "${@:2}" >&2
  for package in archives/*.deb; do dpkg-deb -x "$package" ..; done
  cd .. && rm -r apt
)

# Tests of several packages may ask for one tool at once.
mkdir -p "$tools"
if command -v flock >/dev/null; then
  exec 9>"$tools/.${1:-}.lock"
  flock 9
fi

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
  # It must be compiled by a Go as new as the project's.
  [ -x "$tools/lint/bin/golangci-lint" ] || GOBIN=$tools/lint/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0
  echo "$tools/lint/bin/golangci-lint"
  ;;
python)
  if [ ! -x "$tools/python/bin/mypy" ]; then
    python3 -m venv "$tools/python"
    "$tools/python/bin/pip" install -q ruff==0.17.9 mypy==2.5.0 >&2
  fi
  echo "$tools/python/bin"
  ;;
minio)
  if has_conda; then
    conda minio minio-server=2025.01.20.14.49.07
  elif [ ! -x "$tools/minio/bin/minio" ]; then
    GOBIN=$tools/minio/bin go install github.com/minio/minio@RELEASE.2025-01-20T14-49-07Z
  fi
  echo "$tools/minio/bin/minio"
  ;;
registry)
  if [ -x "$tools/registry/registry" ]; then
    :
  elif command -v apt-get >/dev/null; then
    debian registry docker-registry docker-registry
  else
    GOBIN=$tools/registry go install github.com/distribution/distribution/v3/cmd/registry@v3.0.0
  fi
  echo "$tools/registry/registry"
  ;;
emulators)
  bin=$tools/emulators/node_modules/.bin
  [ -x "$bin/azurite-blob" ] || npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$tools/emulators" azurite@3.38.0 >&2
  [ -x "$bin/fake-gcs-server" ] || GOBIN=$bin go install github.com/fsouza/fake-gcs-server@v1.56.1
  echo "$bin"
  ;;
qemu-aarch64)
  command -v qemu-aarch64 || {
    [ -x "$tools/qemu/qemu" ] || debian qemu qemu-user-static qemu-aarch64-static
    echo "$tools/qemu/qemu"
  }
  ;;
chromium)
  if [ -n "${CHROMIUM:-}" ]; then
    echo "$CHROMIUM"
  elif ! command -v chromium && ! command -v chromium-headless-shell && ! command -v google-chrome; then
    if [ ! -x "$tools/chromium/run" ]; then
      debian_tree chromium chromium-headless-shell
      cat >"$tools/chromium/run" <<'END'
#!/bin/sh
root=$(dirname "$0") triplet=$(uname -m)-linux-gnu
LD_LIBRARY_PATH=$root/usr/lib/$triplet:$root/lib/$triplet:$root/usr/lib/$triplet/pulseaudio exec "$root/usr/lib/chromium/chromium-headless-shell" "$@"
END
      chmod +x "$tools/chromium/run"
    fi
    echo "$tools/chromium/run"
  fi
  ;;
playwright)
  package=$tools/playwright/node_modules/playwright-core
  [ -e "$package/package.json" ] || npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$tools/playwright" playwright-core@1.66.1 >&2
  echo "$package"
  ;;
openai)
  if [ ! -e "$tools/openai/installed" ]; then
    python3 -m venv "$tools/openai"
    "$tools/openai/bin/pip" install -q --no-compile --disable-pip-version-check openai==3.80.0 >&2
    touch "$tools/openai/installed"
  fi
  echo "$tools/openai/bin/python"
  ;;
next-plaid)
  # The copy keeps cargo's lock file and output out of the sources.
  cp -Rp "$tools/../../hack/peers/next-plaid" "$tools"
  RUSTFLAGS="-C target-cpu=native" cargo build -q --release --manifest-path "$tools/next-plaid/Cargo.toml" --target-dir "$tools/next-plaid/target" >&2
  echo "$tools/next-plaid/target/release/runner"
  ;;
tachiom)
  if [ ! -e "$tools/tachiom/installed" ]; then
    python3 -m venv "$tools/tachiom"
    "$tools/tachiom/bin/pip" install -q numpy==2.6.0 >&2
    # Its one Linux wheel is tagged for glibc 2.39, but runs on 2.36 too.
    "$tools/tachiom/bin/pip" install -q --no-deps --platform manylinux_2_39_x86_64 --target "$tools"/tachiom/lib/python3*/site-packages tachiom==0.4.0 >&2
    touch "$tools/tachiom/installed"
  fi
  echo "$tools/tachiom/bin/python"
  ;;
trainer)
  project=$tools/../../trainer
  if ! cmp -s "$project/pyproject.toml" "$tools/trainer-installed.toml" || [ ! -x "$tools/trainer/bin/unirvqa-train" ]; then
    python3 -m venv "$tools/trainer"
    "$tools/trainer/bin/pip" install -q --no-compile --root-user-action ignore -e "${project}[test]" >&2
    cp "$project/pyproject.toml" "$tools/trainer-installed.toml"
  fi
  echo "$tools/trainer/bin"
  ;;
pyg)
  if has_conda; then
    # Its native kernels are built for no newer Python or PyTorch.
    conda pyg python=3.11 pytorch-cpu=2.7.1 pyg-lib=0.4.0 pytorch_sparse pytorch_scatter pip
  elif [ ! -x "$tools/pyg/bin/pip" ]; then
    python3 -m venv "$tools/pyg"
  fi
  "$tools/pyg/bin/pip" install -q --no-compile --root-user-action ignore torch torch_geometric==2.8.1 >&2
  echo "$tools/pyg/bin/python"
  ;;
torch-peers)
  if [ ! -e "$tools/peer-torch/installed" ]; then
    python3.14 -m venv "$tools/peer-torch" # neither peer is built for 3.15
    "$tools/peer-torch/bin/pip" install -q --no-compile --no-cache-dir torch==2.11.0 fast-plaid==1.7.0.2110 xtr-warp-rs==2.1.0.2110 >&2
    touch "$tools/peer-torch/installed"
  fi
  echo "$tools/peer-torch/bin/python"
  ;;
*)
  sed -n '2,/^set /s/^#//p' "$0" >&2
  exit 2
  ;;
esac
