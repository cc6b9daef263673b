#!/bin/bash
# Builds the Dockerfile with buildah inside hack/cluster.sh's cluster, into an archive.
#   cluster.sh exec hack/e2e-image.sh IMAGE ARCHIVE
#
# Nothing can be pulled in there, so this machine stands in for the base images. The building
# stages get its Go, gcc and caches as mounts, and so compile nothing that it has compiled. The
# last stage gets only its C and C++ libraries.
set -euo pipefail
image=$1 archive=$2
work=$(mktemp -d /var/lib/image.XXXX)
trap 'rm -rf "$work"' EXIT

echo '{"default": [{"type": "insecureAcceptAnything"}]}' >"$work/policy.json"
printf '[engine]\nhelper_binaries_dir = ["%s"]\n' "$K8S_BASE/deb/usr/lib/podman" >"$work/containers.conf"
export CONTAINERS_CONF=$work/containers.conf TMPDIR=$work
buildah() { command buildah --root "$work/storage" --runroot "$work/run" --storage-driver overlay "$@"; }
policy=(--signature-policy "$work/policy.json")

base_image() { # NAME [CONFIG FLAG]...: an image of the folder $work/NAME
  local container
  container=$(buildah from "${policy[@]}" scratch)
  buildah copy -q "$container" "$work/$1" / >/dev/null
  buildah config "${@:2}" "$container"
  buildah commit -q --rm "${policy[@]}" "$container" "localhost/$1" >/dev/null
}

install -d -m1777 "$work"/{tools,libraries}/tmp
for dir in bin lib lib64; do ln -s "usr/$dir" "$work/tools/$dir"; done
install -D -m644 {,"$work/tools"}/etc/ssl/certs/ca-certificates.crt
cache=${UNIRVQA_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/unirvqa}
settings=(--env "PATH=$(go env GOROOT)/bin:$(dirname "$(command -v gcc)"):/usr/bin" --env "UNIRVQA_CACHE=$cache" --env GOPROXY=off --env GOTOOLCHAIN=local)
for name in GOCACHE GOMODCACHE GOFLAGS; do settings+=(--env "$name=$(go env $name)"); done
base_image tools "${settings[@]}"

# The image has no ld.so.cache, so all but the loader go where it looks by itself.
resolver=$(gcc -print-file-name=libresolv.so.2)
needed=$(ldd "$cache"/onnxruntime/onnxruntime-[0-9]*/libonnxruntime.so.* "$resolver")
awk '$2 == "=>" { print $3 }' <<<"$needed" | sort -u | xargs install -D -t "$work/libraries/usr/lib" "$resolver"
awk '/^\t\// { print $1 }' <<<"$needed" | sort -u | xargs cp -L --parents -t "$work/libraries"
base_image libraries --env PATH=/usr/local/bin

mounts=(--volume /usr:/usr:ro --volume "$(go env GOROOT):$(go env GOROOT):ro")
compiler=$(realpath "$(gcc -print-search-dirs | sed -n 's/^install: //p')/../../../..")
[[ $compiler/ == /usr/* ]] || mounts+=(--volume "$compiler:$compiler:ro")
for dir in "$(go env GOCACHE)" "$(go env GOMODCACHE)" "$cache"; do mounts+=(--volume "$dir:$dir"); done
buildah build "${policy[@]}" --pull=never --network none --ulimit nofile=20000:20000 --ulimit nproc=4096:4096 "${mounts[@]}" \
  --build-arg GO_IMAGE=localhost/tools --build-arg PYTHON_IMAGE=localhost/tools --build-arg BASE_IMAGE=localhost/libraries \
  --build-arg "SOURCE_DIR=$PWD" --tag "$image" .
buildah push -q "${policy[@]}" "$image" "docker-archive:$work/image.tar:$image"
mv "$work/image.tar" "$archive"
umount "$work/storage/overlay" 2>/dev/null || true # buildah may leave it mounted on itself
