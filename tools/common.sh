# shellcheck shell=bash
# What the scripts beside this file share. It leaves them in the top folder.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Bazel, with any flags in BAZEL_FLAGS.
bazel_do() {
  local verb=$1 flags
  shift
  read -ra flags <<<"${BAZEL_FLAGS:-}"
  bazel "$verb" "${flags[@]}" "$@"
}

# from_conda_forge GROUP PROGRAM...: puts on PATH programs that Debian does not have.
from_conda_forge() {
  local folder=${XDG_CACHE_HOME:-$HOME/.cache}/ranktap/$1
  shift
  PATH=$PATH:$folder/bin
  type "$@" &>/dev/null && return
  if ! command -v micromamba >/dev/null; then
    echo "$0: put $* on PATH, or micromamba to fetch them from conda-forge" >&2
    return 1
  fi
  micromamba create --yes --quiet --prefix "$folder" --channel conda-forge "$@"
}
