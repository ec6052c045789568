# Shared by the scripts, which run from the top of the checkout.
# shellcheck shell=bash

TOOLS=${TOOLS:-$PWD/.tools}

need() {
  command -v "$1" >/dev/null && return
  echo "error: $1 is not on PATH; $2" >&2
  exit 1
}

# conda_install FOLDER PACKAGE=VERSION...
conda_install() {
  local prefix=$TOOLS/$1
  shift
  [[ -f $prefix/.pins && $(<"$prefix/.pins") == "$*" ]] && return
  need micromamba "it installs $* from conda-forge, without root"
  echo "Installing $*" >&2
  rm -rf "$prefix"
  micromamba create --quiet --yes --root-prefix "$TOOLS/mamba" --prefix "$prefix" \
    --override-channels --channel conda-forge "$@" >&2
  echo "$*" >"$prefix/.pins"
}

# debian_unpack FOLDER PACKAGE=VERSION. With its own package lists, apt needs no root.
debian_unpack() {
  local prefix=$TOOLS/$1 apt=$TOOLS/apt
  [[ -f $prefix/.pins && $(<"$prefix/.pins") == "$2" ]] && return
  need apt-get "it downloads Debian's $2"
  echo "Unpacking $2" >&2
  local options=(-qq -o "Dir::State::Lists=$apt/lists" -o "Dir::Cache=$apt" -o "APT::Sandbox::User=$(id -un)")
  rm -rf "$prefix"
  mkdir -p "$prefix" "$apt/lists/partial"
  apt-get "${options[@]}" update >&2
  (cd "$prefix" && apt-get "${options[@]}" download "$2" >&2 && dpkg -x ./*.deb .)
  echo "$2" >"$prefix/.pins"
}
