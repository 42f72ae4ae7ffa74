// Valid programs that upstream's passes break if they run in the wrong form or order.
// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s --fail-on-leak --target=memref --plan=false | FileCheck %s --match-full-lines

!any = memref<?xi32, strided<[?], offset: ?>>
func.func @make(%v: i32) -> memref<*xi32> {
  %a = memref.alloc() : memref<4xi32>
  linalg.fill ins(%v : i32) outs(%a : memref<4xi32>)
  %u = memref.cast %a : memref<4xi32> to memref<*xi32>
  return %u : memref<*xi32>
}
func.func @show(%m: !any) {
  %c0 = arith.constant 0 : index
  %v = memref.load %m[%c0] : !any
  vector.print %v : i32
  return
}

func.func @main() {
  // The unranked descriptor is on a stack that ends with the scope.
  // CHECK-COUNT-2: 5
  %five = arith.constant 5 : i32
  %r = memref.alloca_scope -> memref<4xi32> {
    %u = func.call @make(%five) : (i32) -> memref<*xi32>
    %m = memref.cast %u : memref<*xi32> to memref<4xi32>
    memref.alloca_scope.return %m : memref<4xi32>
  }
  %first = memref.cast %r : memref<4xi32> to !any
  call @show(%first) : (!any) -> ()
  %again = memref.reinterpret_cast %r to offset: [0], sizes: [2], strides: [1] : memref<4xi32> to memref<2xi32>
  %second = memref.cast %again : memref<2xi32> to !any
  call @show(%second) : (!any) -> ()

  // A subview's offset is a multiple of an affine loop's counter.
  // CHECK-COUNT-2: 7
  %seven = arith.constant 7 : i32
  affine.for %i = 2 to 4 {
    %n = affine.apply affine_map<(i) -> (i - 1)>(%i)
    %column = arith.index_cast %five : i32 to index
    %zero = arith.remui %column, %n : index
    %a = memref.alloc(%n) : memref<8x?xi32>
    linalg.fill ins(%seven : i32) outs(%a : memref<8x?xi32>)
    %part = memref.subview %a[4, %zero] [4, 1] [1, 1] : memref<8x?xi32> to memref<4xi32, strided<[?], offset: ?>>
    %any = memref.cast %part : memref<4xi32, strided<[?], offset: ?>> to !any
    func.call @show(%any) : (!any) -> ()
  }
  return
}
