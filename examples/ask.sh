#!/bin/bash
# Asks the collector about a job, by gRPC and by JSON over HTTP: examples/ask.sh [JOB]
# It needs grpcurl, curl and jq. The token stays off their command lines, which all users can read.
set -euo pipefail

status=$(ranktap status --json)
TOKEN=$(jq -r .token <<<"$status")
export TOKEN
grpc=$(jq -r .grpc <<<"$status")
url=$(jq -r '.url | split("?")[0]' <<<"$status")
request=$(jq -n --arg job "${1:-last}" '{job: $job}')

echo "The methods, by reflection:"
grpcurl -plaintext "$grpc" list ranktap.v1.Query

echo "The verdict, by gRPC:"
# shellcheck disable=SC2016 # grpcurl expands it.
grpcurl -plaintext -expand-headers -H 'authorization: Bearer ${TOKEN}' -d "$request" \
  "$grpc" ranktap.v1.Query/GetJob | jq -r .verdict

echo "The calls of each MPI function, by HTTP:"
curl --silent --fail-with-body --noproxy '*' -H @<(echo "Authorization: Bearer $TOKEN") \
  --json "$(jq '.kinds = ["KIND_FUNCTION"]' <<<"$request")" "${url}ranktap.v1.Query/ListRows" |
  jq -r '.rows[] | select(.parent == null) | "\(.name) \(.figures.calls.total)"'
