#!/usr/bin/env bash
# package.sh CLI VERSION PLATFORM OUT MODULE...: leaves in OUT what a release attaches, with
# REGISTRY as the chart's default. checksums.txt also covers other platforms' archives in OUT.
set -euo pipefail
cli=$1 version=$2 name=podwright-$2-$3 out=$4
shift 4
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$out" "$work/$name" "$work/unpacked"

install "$cli" "$work/$name/podwright"
cp -R LICENSE examples "$work/$name"
tar -czf "$out/$name.tar.gz" -C "$work" "$name"

cp -R charts/podwright "$work/chart"
sed "s|^registry: \"\"|registry: \"${REGISTRY:-}\"|" charts/podwright/values.yaml >"$work/chart/values.yaml"
helm package "$work/chart" --destination "$out" >/dev/null

for module; do
  [[ $out -ef dist ]] || cp "dist/$module.wasm" "$out"
done

cd "$out"
files=(podwright-"$version"-*.tar.gz "podwright-$version.tgz" "${@/%/.wasm}")

# Away from the checkout, the module must do to an example what the CLI's own policies do.
tar -xzf "$name.tar.gz" -C "$work/unpacked" --strip-components=1
cp podwright.wasm "$work/unpacked"
(
  cd "$work/unpacked"
  ./podwright preview examples/shop.yaml >native.txt
  ./podwright preview examples/shop.yaml --module podwright.wasm | diff native.txt -
)

shasum --algorithm 256 "${files[@]}" | tee checksums.txt
