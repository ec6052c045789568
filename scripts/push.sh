#!/usr/bin/env bash
# push.sh REGISTRY TAG MODULE...: pushes dist/MODULE.wasm, and prints each reference by digest.
set -euo pipefail
registry=$1 tag=$2
shift 2
read -ra flags <<<"${ORAS_FLAGS:-}"

cd dist
for module; do
  # policy-server exits on any other layer type. The fixed date keeps the digest reproducible.
  oras push "${flags[@]}" "$registry/$module:$tag" \
    --config ../scripts/oci-config.json:application/vnd.wasm.config.v1+json \
    --annotation org.opencontainers.image.created=1970-01-01T00:00:00Z \
    --format 'go-template={{.reference}}{{"\n"}}' \
    "$module.wasm:application/vnd.wasm.content.layer.v1+wasm"
done
