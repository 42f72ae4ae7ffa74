// The first use, which starts the offload runtime, comes from many threads at once.
// RUN: devmem-opt %s --convert-devmem-to-openmp | %{to-llvm-ir} > %t.ll
// RUN: %{cc} -O2 %t.ll %{libomptarget} -o %t
// RUN: env OMP_NUM_THREADS=8 ASAN_OPTIONS=detect_leaks=0 %t

func.func @main() -> i32 {
  omp.parallel {
    %device = arith.constant 0 : i32
    %pattern = arith.constant 42 : i32
    %c0 = arith.constant 0 : index
    %remote = devmem.alloc %device scope(device) : memref<64xi32>
    %local = devmem.alloc %device scope(host) : memref<64xi32>
    devmem.fill %remote on %device scope(device) with %pattern : memref<64xi32>
    devmem.copy %remote on %device scope(device) to %local on %device scope(host) : memref<64xi32> to memref<64xi32>
    %value = memref.load %local[%c0] : memref<64xi32>
    %arrived = arith.cmpi eq, %value, %pattern : i32
    devmem.require %arrived, "the copy did not arrive"
    devmem.dealloc %device scope(device) %remote : memref<64xi32>
    devmem.dealloc %device scope(host) %local : memref<64xi32>
    omp.terminator
  }
  %zero = arith.constant 0 : i32
  return %zero : i32
}
