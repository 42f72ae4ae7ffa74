#!/usr/bin/env bash
# Usage: like-stock.sh PROGRAM [OPTIONS]
# Expects PROGRAM to print what it does with stock MLIR, and no function whose name begins
# with "case_" to have a higher peak, but for alignment. Prints the name, the allocations and
# the peak in KiB of each.
set -euo pipefail

program=$1
options=--pipeline-options=${2:-}
export MALLOC_PERTURB_=165

expected=$(devmem-run "$program" --target=stock)
[[ -n $expected ]]
for flag in -O3 --target=memref; do
  output=$(devmem-run "$program" "$flag" "$options" --fail-on-leak)
  diff <(echo "$expected") <(echo "$output")
done

# measure FUNCTION FLAG...
measure() {
  devmem-run "$program" --stats-function="$1" "${@:2}" 2>&1 |
    sed -n "s/^stats $1#1: allocations=\(\w*\) peak-bytes=\(\w*\).*/\1 \2/p"
}

sed -n 's/^func.func @\(case_\w*\).*/\1/p' "$program" | while read -r name; do
  read -r _ stock < <(measure "$name" --target=stock)
  read -r allocations peak < <(measure "$name" --target=memref "$options")
  echo "$name allocations=$allocations KiB=$((peak / 1024))"
  ((peak <= stock + 512)) || { echo "$name needs $peak bytes, and $stock with stock MLIR" >&2 && exit 1; }
done
