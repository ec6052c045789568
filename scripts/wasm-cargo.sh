#!/usr/bin/env bash
# wasm-cargo.sh COMMAND ARGUMENT...: runs cargo for wasm32-wasip1, and sets the target up first if need be.
set -euo pipefail
source scripts/lib.sh

target=wasm32-wasip1
fallback_rust=1.95.0

has_target() { [[ -d $(rustc --print target-libdir --target $target) ]]; }

add_target() {
  [[ ! -f $TOOLS/rust/.pins ]] && command -v rustup >/dev/null && rustup target add $target >/dev/null 2>&1
}

# Paths would otherwise end up in the modules, and two builds would differ.
flags=("--remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}=/cargo" "--remap-path-prefix=$TOOLS=/tools")
# With the data first, each instance needs one memory mapping less. The stack cannot run into
# it, since every recursion has a depth limit.
flags+=(-Ctarget-feature=+simd128 -Clink-arg=--no-stack-first)
options=(--locked --profile wasm --target "$target")

if ! has_target && ! add_target; then
  echo "rustup cannot add $target, so its standard library is built from source" >&2
  conda_install rust rust=$fallback_rust rust-src=$fallback_rust
  debian_unpack wasi-libc 'wasi-libc=0.0~git*'
  host=$(rustc --print host-tuple | tr 'a-z-' 'A-Z_')
  export PATH=$TOOLS/rust/bin:$PATH RUSTC_BOOTSTRAP=1 "CARGO_TARGET_${host}_LINKER=cc"
  flags+=("-L$TOOLS/wasi-libc/usr/lib/wasm32-wasi" -Clink-self-contained=no)
  options+=("-Zbuild-std=std,panic_abort")
fi

# The encoded form keeps a path with spaces in one piece.
CARGO_ENCODED_RUSTFLAGS=$(IFS=$'\x1f' && echo "${flags[*]}") cargo "$1" "${options[@]}" "${@:2}"
