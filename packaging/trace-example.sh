#!/usr/bin/env bash
# trace-example.sh ROCSCOPE PIPELINE: an installed command must trace examples/pipeline.hip.
set -euo pipefail

folder=$(mktemp --directory)
trap 'rm -rf "$folder"' EXIT
"$1" --virtual-gpu --kernel-trace --marker-trace -f csv -d "$folder" -o out -- "$2"
test "$(grep -c 'accumulate(' "$folder/out_kernel_trace.csv")" = 3
test "$(grep -c '"step"' "$folder/out_marker_api_trace.csv")" = 3
