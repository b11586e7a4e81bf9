#!/bin/bash
# Bazel's step from the page's sources to app.js and app.css: bundle.sh MODULES NODE PROTOC OUT
set -euo pipefail

root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# A copy, since esbuild follows Bazel's links out of the sandbox.
cp -rL web/src web/tsconfig.json "$work"
tar -xf "$1" -C "$work" --no-same-owner
PATH=$work/node_modules/.bin:$root/$(dirname "$2"):$PATH

mkdir -p "$work/src/gen"
"$3" -Iproto --es_out="$work/src/gen" --es_opt=target=ts proto/ranktap/v1/*.proto
cd "$work"
esbuild app=src/main.tsx --bundle --minify --format=esm --target=es2022 --log-level=warning \
  --outdir="$root/$4"
gzip -9nk "$root/$4/app.js"
