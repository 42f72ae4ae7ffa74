// Transfers that another iteration or an equal branch awaits get no warning.

// RUN: devmem-opt %s --devmem-check=warnings=error -o /dev/null

func.func @pipe8(%a: memref<8x4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %n = arith.constant 8 : index
  %b = memref.alloc() : memref<2x4xf32, 1>
  %t = memref.alloc() : memref<2xi32>
  memref.dma_start %a[%c0, %c0], %b[%c0, %c0], %c4, %t[%c0] : memref<8x4xf32>, memref<2x4xf32, 1>, memref<2xi32>
  scf.for %i = %c0 to %n step %c1 {
    %j = arith.addi %i, %c1 : index
    %p = arith.remui %i, %c2 : index
    %q = arith.remui %j, %c2 : index
    memref.dma_wait %t[%p], %c4 : memref<2xi32>
    %more = arith.cmpi slt, %j, %n : index
    scf.if %more {
      memref.dma_start %a[%j, %c0], %b[%q, %c0], %c4, %t[%q] : memref<8x4xf32>, memref<2x4xf32, 1>, memref<2xi32>
    }
  }
  memref.dealloc %b : memref<2x4xf32, 1>
  memref.dealloc %t : memref<2xi32>
  return
}
func.func @tiles(%n: index, %a: memref<?x4xf32>) {
  %c4 = arith.constant 4 : index
  %b = memref.alloc() : memref<64x4xf32, 1>
  %t = memref.alloc() : memref<64xi32>
  affine.for %i = 0 to min affine_map<()[s]->(s, 64)>()[%n] {
    affine.dma_start %a[%i, 0], %b[%i, 0], %t[%i], %c4 : memref<?x4xf32>, memref<64x4xf32, 1>, memref<64xi32>
  }
  affine.for %i = 0 to min affine_map<()[s]->(s, 64)>()[%n] {
    affine.dma_wait %t[%i], %c4 : memref<64xi32>
  }
  memref.dealloc %b : memref<64x4xf32, 1>
  memref.dealloc %t : memref<64xi32>
  return
}
func.func @ifs(%n: index, %a: memref<?x4xf32>) {
  %c4 = arith.constant 4 : index
  %b = memref.alloc() : memref<4xf32, 1>
  %t = memref.alloc() : memref<1xi32>
  affine.if affine_set<()[s] : (s - 1 >= 0)>()[%n] {
    affine.dma_start %a[0, 0], %b[0], %t[0], %c4 : memref<?x4xf32>, memref<4xf32, 1>, memref<1xi32>
  }
  affine.if affine_set<()[s] : (s - 1 >= 0)>()[%n] {
    affine.dma_wait %t[0], %c4 : memref<1xi32>
  }
  memref.dealloc %b : memref<4xf32, 1>
  memref.dealloc %t : memref<1xi32>
  return
}
