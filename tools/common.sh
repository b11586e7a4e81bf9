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

# Debian's default one also searches the libraries, and takes twice as long.
export CLANG_TIDY=clang-tidy-22

cache=${XDG_CACHE_HOME:-$HOME/.cache}/ranktap

# conda_forge FOLDER PACKAGE...
conda_forge() {
  if ! command -v micromamba >/dev/null; then
    echo "$0: put micromamba on PATH, to fetch ${*:2} from conda-forge" >&2
    return 1
  fi
  micromamba create --yes --quiet --channel conda-forge --prefix "$@" >&2
}

# from_conda_forge GROUP PROGRAM...: puts on PATH programs that Debian does not have.
from_conda_forge() {
  PATH=$PATH:$cache/$1/bin
  type "${@:2}" &>/dev/null || conda_forge "$cache/$1" "${@:2}"
}

# fetch FOLDER PACKAGE...: into the cache, where tests/harness/current_mpis.py looks.
fetch() { [[ -f $cache/$1/fetched ]] || { conda_forge "$cache/$1" "${@:2}" && touch "$cache/$1/fetched"; }; }
