#!/usr/bin/env bash
# Fuzzes each target, or those in ONLY, for FUZZ_SECONDS.
set -euo pipefail
source scripts/lib.sh

need cargo-fuzz "install it with: cargo install --locked cargo-fuzz"
need c++ "libFuzzer needs a C++ compiler, such as g++"
mkdir -p fuzz/corpus/yaml
cp examples/*.yaml fuzz/corpus/yaml/
cp examples/*.yaml deploy/*.yaml fuzz/corpus/preview/

# Our code has no unsafe blocks for a sanitizer to check, and without one stable Rust will do.
for target in ${ONLY:-validate settings preview yaml}; do
  cargo fuzz run --sanitizer none "$target" -- \
    -max_total_time="${FUZZ_SECONDS:-60}" -max_len=8192 -timeout=2 -close_fd_mask=3 -print_final_stats=1
done
