#!/usr/bin/env bats
# Runs every case in tests/cases/ on the built modules. Start it with `make e2e-tests`.

CASE_TOOL=${CASE_TOOL:-target/debug/case-tool}
if command -v kwctl >/dev/null; then runner=kwctl; else runner=host; fi

setup_file() {
  if [[ $runner == kwctl ]]; then
    echo "# Running the modules with $(kwctl --version | head -n 1)" >&3
  else
    echo "# kwctl is not on PATH: running the modules with podwright's own host" >&3
  fi
}

run_case() {
  "$CASE_TOOL" "$runner" "$1" "$2"
}

cases=$("$CASE_TOOL" list)
while read -r module index name; do
  bats_test_function --description "$module: $name" -- run_case "$module" "$index"
done <<<"$cases"
