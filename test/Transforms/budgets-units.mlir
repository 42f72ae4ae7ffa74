// A budget and a pool's limit read a size in the same way.

// DEFINE: %{size} =
// DEFINE: %{bytes} =
// DEFINE: %{check} = not devmem-opt %s --devmem-openmp-pipeline=max-buffer-bytes=%{size} 2>&1 \
// DEFINE:   | grep 'max-buffer-bytes is %{bytes};' \
// DEFINE:   && env DEVMEM_POOL_LIMIT=%{size} not devmem-run %s 2>&1 | grep -w 'DEVMEM_POOL_LIMIT = %{bytes}'

// REDEFINE: %{size} = 1GB
// REDEFINE: %{bytes} = 1000000000
// RUN: %{check}
// REDEFINE: %{size} = 1.5gib
// REDEFINE: %{bytes} = 1610612736
// RUN: %{check}
// REDEFINE: %{size} = 2k
// REDEFINE: %{bytes} = 2048
// RUN: %{check}

func.func @main() -> i8 {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i8
  %a = memref.alloc() : memref<2000000000xi8>
  memref.store %one, %a[%c0] : memref<2000000000xi8>
  %v = memref.load %a[%c0] : memref<2000000000xi8>
  return %v : i8
}
