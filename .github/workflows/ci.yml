name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    container:
      # The pinned Debian packages are those of bookworm.
      image: rust:1.95-bookworm
      # The tests run a kubelet and containers. Those need the machine's cgroups: a container's own
      # cgroup holds processes, and so cannot hand controllers down.
      options: --privileged --cgroupns=host
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: rustup component add clippy rustfmt
      - run: bash .ci/run
