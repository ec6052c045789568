#!/usr/bin/env bash
# push.sh REGISTRY TAG OUT MODULE...: pushes dist/MODULE.wasm, and the controller's image for
# ARCHITECTURES. Writes their digests to OUT/pushed.txt, and as the chart's values to OUT/values.yaml.
set -euo pipefail
registry=$1 tag=$2 out=$3
shift 3
image=$registry/podwright-controller
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# shellcheck disable=SC2086 # ORAS_FLAGS holds any number of words.
oras() { command oras "$@" ${ORAS_FLAGS:-}; }

# push FOLDER TEMPLATE ARGUMENT...: the fixed date keeps the digest reproducible.
push() {
  (cd "$1" && oras push --annotation org.opencontainers.image.created=1970-01-01T00:00:00Z \
    --format "go-template=$2" "${@:3}")
}

# Pushes an image that holds only the static controller, and prints its entry for an index.
push_platform() {
  local platform="\"os\":\"linux\",\"architecture\":\"$1\"" layer
  tar --create --file "$work/layer.tar" --format=ustar --mtime=@0 --owner=0 --group=0 --numeric-owner \
    --mode=755 --directory "dist/linux-$1" podwright-controller
  layer=$(sha256sum <"$work/layer.tar")
  gzip --force --no-name "$work/layer.tar"
  cat >"$work/config.json" <<END
{$platform,"config":{"User":"65532:65532","Entrypoint":["/podwright-controller"]},
"rootfs":{"type":"layers","diff_ids":["sha256:${layer%% *}"]}}
END
  push "$work" "{\"mediaType\":\"{{.mediaType}}\",\"digest\":\"{{.digest}}\",\"size\":{{int64 .size}},\"platform\":{$platform}}" \
    "$image" --config config.json:application/vnd.oci.image.config.v1+json \
    layer.tar.gz:application/vnd.oci.image.layer.v1.tar+gzip
}

printf '{}' >"$work/empty.json"
for module; do
  # policy-server exits on any other layer type.
  push dist '{{.reference}}{{"\n"}}' "$registry/$module:$tag" \
    --config "$work/empty.json:application/vnd.wasm.config.v1+json" \
    "$module.wasm:application/vnd.wasm.content.layer.v1+wasm" >>"$work/pushed.txt"
done

if [[ -n ${ARCHITECTURES:-} ]]; then
  separator=
  {
    printf '{"schemaVersion":2,"mediaType":"application/vnd.oci.image.index.v1+json","manifests":['
    for architecture in $ARCHITECTURES; do
      printf %s "$separator"
      push_platform "$architecture"
      separator=,
    done
    printf ']}'
  } >"$work/index.json"
  oras manifest push "$image:$tag" "$work/index.json" >/dev/null
  digest=$(sha256sum <"$work/index.json")
  echo "$image@sha256:${digest%% *}" >>"$work/pushed.txt"
else
  echo "note: no image was pushed, so use \`docker build\` for $image:$tag" >&2
fi

# Only now, so that a failed push leaves no values that pin half of a version.
{
  echo "# Written by \`make push\`. Give it to Helm with --values."
  echo "registry: \"$registry\""
  echo "digests:"
  sed 's|.*/\(.*\)@|  \1: |' "$work/pushed.txt"
  # An upgrade that reuses values would otherwise keep the digest of an earlier image.
  [[ -n ${ARCHITECTURES:-} ]] || echo '  podwright-controller: ""'
} >"$out/values.yaml"
tee "$out/pushed.txt" <"$work/pushed.txt"
