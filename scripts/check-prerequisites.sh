#!/usr/bin/env bash
set -euo pipefail
source scripts/lib.sh

need cargo "install Rust with rustup, from https://rustup.rs"
need cc "install a C compiler, such as gcc"
