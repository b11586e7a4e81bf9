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
