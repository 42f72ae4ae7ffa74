// RUN: %{cuda-run} %s | FileCheck %s --match-full-lines
// RUN: %{cuda-run} %s --plan=false | FileCheck %s --match-full-lines
// RUN: devmem-run %s --target=cuda --emit=pipeline | FileCheck %s --check-prefix=IR

!buf = memref<8xf32>
#device = #devmem.scope<device>

// Host memory goes to the device and back once, and not around each launch.
// IR-LABEL: func @on_host(
// IR: gpu.launch
// IR-NOT: call @__devmem_cuda_copy
// IR: gpu.launch
// IR: return %arg0
func.func @on_host(%x: !buf {devmem.donated_to = 0 : i64}) -> !buf {
  %new = memref.alloc() : !buf
  linalg.mul ins(%x, %x : !buf, !buf) outs(%new : !buf)
  linalg.add ins(%new, %x : !buf, !buf) outs(%new : !buf)
  return %new : !buf
}

func.func @on_device(%x: !buf {devmem.donated_to = 0 : i64, devmem.scope = #device},
    %y: !buf {devmem.donated_to = 1 : i64, devmem.scope = #device}) -> (!buf, !buf) {
  %new = memref.alloc() : !buf
  linalg.add ins(%x, %y : !buf, !buf) outs(%new : !buf)
  return %new, %x : !buf, !buf
}

func.func @swap(%x: !buf {devmem.donated_to = 0 : i64, devmem.scope = #device},
    %y: !buf {devmem.donated_to = 1 : i64, devmem.scope = #device}) -> (!buf, !buf) {
  return %y, %x : !buf, !buf
}

func.func private @print(%m: !buf) {
  %c7 = arith.constant 7 : index
  %v = memref.load %m[%c7] : !buf
  vector.print %v : f32
  return
}

func.func @main() {
  %three = arith.constant 3.0 : f32
  %host = memref.alloca() : !buf
  linalg.fill ins(%three : f32) outs(%host : !buf)
  %x = gpu.alloc () : !buf
  %y = gpu.alloc () : !buf
  gpu.memcpy %x, %host : !buf, !buf
  %0 = call @on_host(%host) : (!buf) -> !buf
  // CHECK: 12
  call @print(%host) : (!buf) -> ()
  gpu.memcpy %y, %0 : !buf, !buf

  %1:2 = call @on_device(%x, %y) : (!buf, !buf) -> (!buf, !buf)
  %2:2 = call @swap(%1#0, %1#1) : (!buf, !buf) -> (!buf, !buf)
  // CHECK-NEXT: 3
  gpu.memcpy %host, %x : !buf, !buf
  call @print(%host) : (!buf) -> ()
  // CHECK-NEXT: 15
  gpu.memcpy %host, %y : !buf, !buf
  call @print(%host) : (!buf) -> ()
  return
}
