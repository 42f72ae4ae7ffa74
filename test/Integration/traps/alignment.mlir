// RUN: %S/../Inputs/check.sh %s

// Alignment holds for the address, not only for the offset in the arena: it may exceed what
// the allocator guarantees, apply to a dynamic size, or come from the element type alone.
// expect: 0
// expect: 0
// expect: 0
// expect: 0
func.func @misalignment(%m: memref<*xi8>, %alignment: index) {
  %address = memref.extract_aligned_pointer_as_index %m : memref<*xi8> -> index
  %rest = arith.remui %address, %alignment : index
  vector.print %rest : index
  return
}
func.func @check(%n: index) {
  %c512 = arith.constant 512 : index
  %c4096 = arith.constant 4096 : index
  %c65536 = arith.constant 65536 : index
  %odd = memref.alloc() : memref<3xi8>
  %page = memref.alloc() {alignment = 4096} : memref<5xi8>
  %huge = memref.alloc() {alignment = 65536} : memref<7xi8>
  %dynamic = memref.alloc(%n) {alignment = 4096} : memref<?xi8>
  %wide = memref.alloc() : memref<1xvector<128xf32>>
  %0 = memref.cast %page : memref<5xi8> to memref<*xi8>
  %1 = memref.cast %huge : memref<7xi8> to memref<*xi8>
  %2 = memref.cast %dynamic : memref<?xi8> to memref<*xi8>
  call @misalignment(%0, %c4096) : (memref<*xi8>, index) -> ()
  call @misalignment(%1, %c65536) : (memref<*xi8>, index) -> ()
  call @misalignment(%2, %c4096) : (memref<*xi8>, index) -> ()
  %address = memref.extract_aligned_pointer_as_index %wide : memref<1xvector<128xf32>> -> index
  %rest = arith.remui %address, %c512 : index
  vector.print %rest : index
  %byte = arith.constant 0 : i8
  linalg.fill ins(%byte : i8) outs(%odd : memref<3xi8>)
  memref.dealloc %odd : memref<3xi8>
  memref.dealloc %page : memref<5xi8>
  memref.dealloc %huge : memref<7xi8>
  memref.dealloc %dynamic : memref<?xi8>
  memref.dealloc %wide : memref<1xvector<128xf32>>
  return
}
func.func @main() {
  %c9 = arith.constant 9 : index
  call @check(%c9) : (index) -> ()
  return
}
