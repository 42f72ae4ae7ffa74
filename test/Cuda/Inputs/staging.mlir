// Kernels that are given memory which must stay on the host. The linalg ops
// become kernels; on any other target the program prints the same.
// expect: 2 8  4 8  20 40  6 12  3 7  4 16  3 12  2 8  8 32  6 6
!vector = memref<4xi32>
!strided = memref<?xi32, strided<[?], offset: ?>>

memref.global "private" constant @weights : !vector = dense<[1, 2, 3, 4]>
memref.global "private" @state : !vector = dense<[10, 0, 0, 20]>

func.func private @print(%v: !vector) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %first = memref.load %v[%c0] : !vector
  %last = memref.load %v[%c3] : !vector
  vector.print %first : i32
  vector.print %last : i32
  return
}

func.func @twice(%in: !vector) -> !vector {
  %out = memref.alloc() : !vector
  linalg.add ins(%in, %in : !vector, !vector) outs(%out : !vector)
  return %out : !vector
}

func.func @addStrided(%in: !strided, %out: !strided) {
  linalg.add ins(%in, %out : !strided, !strided) outs(%out : !strided)
  return
}

// The host reads what the kernel wrote, through a callee.
func.func @doubleState() {
  %state = memref.get_global @state : !vector
  linalg.add ins(%state, %state : !vector, !vector) outs(%state : !vector)
  return
}

func.func @marked(%in: !vector {devmem.scope = #devmem.scope<device>})
    -> (!vector {devmem.scope = #devmem.scope<managed>}) {
  %out = memref.alloc() : !vector
  linalg.add ins(%in, %in : !vector, !vector) outs(%out : !vector)
  return %out : !vector
}

func.func @fill(%out: !vector, %value: i32) {
  gpu.memset %out, %value : !vector, i32
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %weights = memref.get_global @weights : !vector
  %doubled = call @twice(%weights) : (!vector) -> !vector
  call @print(%doubled) : (!vector) -> ()

  // Elements 0 and 2 of the one gain elements 1 and 3 of the other.
  %odd = memref.subview %weights[1] [2] [2] : !vector to memref<2xi32, strided<[2], offset: 1>>
  %even = memref.subview %doubled[0] [2] [2] : !vector to memref<2xi32, strided<[2]>>
  %in = memref.cast %odd : memref<2xi32, strided<[2], offset: 1>> to !strided
  %out = memref.cast %even : memref<2xi32, strided<[2]>> to !strided
  call @addStrided(%in, %out) : (!strided, !strided) -> ()
  call @print(%doubled) : (!vector) -> ()

  call @doubleState() : () -> ()
  %state = memref.get_global @state : !vector
  call @print(%state) : (!vector) -> ()

  // Two views of the stack, one of which the kernel writes.
  %stack = memref.alloca() : memref<8xi32>
  %low = memref.reinterpret_cast %stack to offset: [0], sizes: [4], strides: [1] : memref<8xi32> to !vector
  %high = memref.subview %stack[4] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: 4>>
  memref.copy %weights, %high : !vector to memref<4xi32, strided<[1], offset: 4>>
  linalg.add ins(%high, %doubled : memref<4xi32, strided<[1], offset: 4>>, !vector) outs(%low : !vector)
  %k6 = arith.constant 6 : i32
  memref.store %k6, %low[%c0] : !vector
  call @print(%low) : (!vector) -> ()

  // A buffer that is stored in memory cannot leave malloc.
  %k3 = arith.constant 3 : i32
  %k7 = arith.constant 7 : i32
  %cell = memref.alloca() : memref<!vector>
  %kept = memref.alloc() {bufferization.manual_deallocation} : !vector
  memref.store %kept, %cell[] : memref<!vector>
  %loaded = memref.load %cell[] : memref<!vector>
  linalg.fill ins(%k3 : i32) outs(%loaded : !vector)
  memref.store %k7, %kept[%c3] : !vector
  call @print(%kept) : (!vector) -> ()
  memref.dealloc %loaded {bufferization.manual_deallocation} : !vector

  // A loop that starts from a global and goes on with buffers of its own.
  %sum = scf.for %i = %c0 to %c3 step %c1 iter_args(%partial = %weights) -> !vector {
    %next = memref.alloc() : !vector
    linalg.add ins(%partial, %weights : !vector, !vector) outs(%next : !vector)
    scf.yield %next : !vector
  }
  func.call @print(%sum) : (!vector) -> ()

  // The host and kernels take turns.
  %both = memref.alloc() : !vector
  memref.copy %weights, %both : !vector to !vector
  linalg.add ins(%both, %both : !vector, !vector) outs(%both : !vector)
  linalg.add ins(%both, %weights : !vector, !vector) outs(%both : !vector)
  call @print(%both) : (!vector) -> ()

  %onDevice = memref.alloc() : !vector
  linalg.copy ins(%weights : !vector) outs(%onDevice : !vector)
  %managed = call @marked(%onDevice) : (!vector) -> !vector
  call @print(%managed) : (!vector) -> ()
  linalg.add ins(%sum, %sum : !vector, !vector) outs(%onDevice : !vector)
  linalg.copy ins(%onDevice : !vector) outs(%managed : !vector)
  call @print(%managed) : (!vector) -> ()

  call @fill(%state, %k6) : (!vector, i32) -> ()
  call @print(%state) : (!vector) -> ()
  return
}
