#!/usr/bin/env bash
# Usage: valid.sh SOURCE-DIR PYTHON
# Prints the project's valid programs, with a line of dashes after each.
set -euo pipefail

emit() { printf '%s\n// -----\n' "$1"; }

for model in mlp resnet unet transformer dynamic solver chain; do
  bufferized=$("$2" "$1/examples/models.py" $model | devmem-run --emit=bufferized)
  emit "$bufferized"
  deallocated=$(devmem-run --target=stock --emit=pipeline <<<"$bufferized")
  emit "$deallocated"
done
for file in "$1"/test/Integration/traps/*.mlir \
  "$1"/test/Cuda/Inputs/{synchronous,token-loop,tokens,two-streams}.mlir; do
  emit "$(<"$file")"
done
kernels=$(devmem-opt "$1/test/Cuda/Inputs/staging.mlir" --convert-linalg-to-parallel-loops \
  --gpu-map-parallel-loops --convert-parallel-loops-to-gpu)
emit "$kernels"
"$2" "$1/test/Cuda/Inputs/random_streams.py" 0 10
