// A barrier counts only if it is for the whole workgroup, and for its memory.

// UNSUPPORTED: mlir-22
// DEFINE: %{clause} =
// DEFINE: %{plan} = sed 's/CLAUSE$/%{clause}/' %s | devmem-opt --devmem-plan=report=%t.json -o /dev/null \
// DEFINE:   && %{arenas} %t.json

// REDEFINE: %{clause} = memfence [#gpu.address_space<workgroup>]
// RUN: %{plan} | grep '256 of 512'
// REDEFINE: %{clause} = memfence [#gpu.address_space<global>]
// RUN: %{plan} | grep '512 of 512'
// REDEFINE: %{clause} = memfence []
// RUN: %{plan} | grep '512 of 512'
// REDEFINE: %{clause} = scope <subgroup>
// RUN: %{plan} | grep '512 of 512'

!s = memref<64xf32, #gpu.address_space<workgroup>>
gpu.module @kernels {
  gpu.func @k(%v: f32, %i: index) workgroup(%a: !s, %b: !s) kernel {
    memref.store %v, %a[%i] : !s
    gpu.barrier CLAUSE
    memref.store %v, %b[%i] : !s
    gpu.return
  }
}
