#!/bin/bash
# Copies the licences of all that is compiled into some programs to PREFIX/share/doc.
#   licences.sh PREFIX PACKAGE...
set -euo pipefail
{
  echo "go $(go env GOROOT)"
  go list -deps -f '{{with .Module}}{{.Path}} {{.Dir}}{{end}}' "${@:2}" | sort -u
} | while read -r module dir; do
  mkdir -p "$1/share/doc/$module"
  find "$dir/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -iname 'patents*' \) \
    ! -name '*.go' -exec install -m644 {} "$1/share/doc/$module" \;
done
