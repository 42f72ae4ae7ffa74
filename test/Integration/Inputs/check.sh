#!/usr/bin/env bash
# Usage: check.sh PROGRAM [EXPECTED]
# Runs PROGRAM with stock MLIR and with each pool, and expects no leak and the "// expect:"
# lines of the file EXPECTED, or else its own. A program with no frees is run again with those
# that stock MLIR gives it.
set -euo pipefail

program=$1
expected=$(sed -n 's|^// expect: ||p' "${2:-$program}")
[[ -n $expected ]]

# check IR FLAG...
check() {
  local output
  output=$(devmem-run --fail-on-leak "${@:2}" <<<"$1") &&
    diff <(echo "$expected") <(echo "$output") && return
  echo "$program fails with ${*:2} $note"
  exit 1
}

note=
bufferized=$(devmem-run "$program" --emit=bufferized)
check "$bufferized" --target=stock
check "$bufferized" --target=memref
for pool in caching naive none; do
  check "$bufferized" --pool=$pool
done

if [[ $bufferized != *memref.dealloc* ]]; then
  note="after stock deallocation"
  deallocated=$(devmem-run --target=stock --emit=pipeline <<<"$bufferized")
  for pool in caching naive none; do
    check "$deallocated" --pool=$pool
  done
fi
