// A buffer that is empty at run time shares its address with no other slot.

// RUN: devmem-run --target=memref --stats %s 2>&1 | FileCheck %s
// CHECK:      {{^}}0
// CHECK-NEXT: {{^}}0
// CHECK-NEXT: allocations=1

func.func private @compare(%n: index) {
  %a = memref.alloc(%n) : memref<?xf32>
  %b = memref.alloc() : memref<4xf32>
  %c = memref.alloc(%n) : memref<?xf32>
  %x = memref.extract_aligned_pointer_as_index %a : memref<?xf32> -> index
  %y = memref.extract_aligned_pointer_as_index %b : memref<4xf32> -> index
  %z = memref.extract_aligned_pointer_as_index %c : memref<?xf32> -> index
  %first = arith.cmpi eq, %x, %y : index
  %second = arith.cmpi eq, %x, %z : index
  vector.print %first : i1
  vector.print %second : i1
  return
}

memref.global "private" @length : memref<index> = dense<0>

func.func @main() {
  %length = memref.get_global @length : memref<index>
  %n = memref.load %length[] : memref<index>
  call @compare(%n) : (index) -> ()
  return
}
