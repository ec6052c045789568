#!/usr/bin/env bash
# Installs one group of pinned tools into $TOOLS: lint, e2e, push, helm or cluster.
set -euo pipefail
source scripts/lib.sh

case $1 in
  lint) conda_install lint shellcheck=0.11.0 actionlint=1.7.12 cargo-deny=0.19.0 ;;
  e2e) conda_install e2e bats-core=1.13.0 ;;
  push) conda_install push oras=1.2.3 ;;
  helm) conda_install helm kubernetes-helm=4.2.0 ;;
  cluster)
    conda_install cluster kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16
    "$0" helm
    debian_unpack busybox 'busybox-static=1:1.35.*'
    debian_unpack registry 'docker-registry=2.8.*'
    debian_unpack containerd 'containerd=1.6.*'
    debian_unpack runc 'runc=1.1.*'
    debian_unpack cni 'containernetworking-plugins=1.1.*'
    debian_unpack promtool 'prometheus=2.42.*'
    ;;
  *) echo "error: no tool group is called $1" >&2 && exit 2 ;;
esac
