// RUN: devmem-run %s --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s --sanitize | FileCheck %s --match-full-lines
// RUN: devmem-run %s --target=memref --plan=false --fail-on-leak | FileCheck %s --match-full-lines
// RUN: not devmem-run %s --entry=overflows 2>&1 | FileCheck %s --check-prefix=OVERFLOW

!padded = memref<?x4xi32, strided<[16, 1], offset: 2>>
!free = memref<?x4xi32, strided<[?, ?], offset: ?>>

func.func private @print_corner(%m: !free) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %rows = memref.dim %m, %c0 : !free
  %last = arith.subi %rows, %c1 : index
  %v = memref.load %m[%last, %c3] : !free
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %m
      : !free -> memref<i32>, index, index, index, index, index
  vector.print %v : i32
  vector.print %offset : index
  vector.print %strides#0 : index
  return
}

func.func @layouts(%rows: index, %offset: index, %stride: index) {
  %c1 = arith.constant 1 : index
  %k7 = arith.constant 7 : i32
  %k8 = arith.constant 8 : i32
  %a = memref.alloc(%rows) : !padded
  %b = memref.alloc(%rows)[%offset, %stride, %c1] : !free
  linalg.fill ins(%k7 : i32) outs(%a : !padded)
  linalg.fill ins(%k8 : i32) outs(%b : !free)
  %any = memref.cast %a : !padded to !free
  call @print_corner(%any) : (!free) -> ()
  call @print_corner(%b) : (!free) -> ()
  return
}

func.func @empty(%rows: index, %v: i32) {
  %a = memref.alloc(%rows) : !padded
  linalg.fill ins(%v : i32) outs(%a : !padded)
  return
}

// Its result must come from malloc.
func.func @make(%rows: index, %v: i32) -> !padded {
  %a = memref.alloc(%rows) : !padded
  linalg.fill ins(%v : i32) outs(%a : !padded)
  return %a : !padded
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %c9 = arith.constant 9 : index
  %c100 = arith.constant 100 : index
  %k1 = arith.constant 1 : i32
  call @empty(%c0, %k1) : (index, i32) -> ()
  // CHECK: 7
  // CHECK-NEXT: 2
  // CHECK-NEXT: 16
  // CHECK-NEXT: 8
  // CHECK-NEXT: 5
  // CHECK-NEXT: 9
  call @layouts(%c100, %c5, %c9) : (index, index, index) -> ()
  %made = call @make(%c100, %k1) : (index, i32) -> !padded
  %any = memref.cast %made : !padded to !free
  // CHECK-NEXT: 1
  call @print_corner(%any) : (!free) -> ()
  return
}

// OVERFLOW: dynamic-layouts.mlir:{{.*}}error: {{.*}}size
func.func @overflows() {
  %c5 = arith.constant 5 : index
  %huge = arith.constant 0x4000000000000000 : index
  call @layouts(%c5, %c5, %huge) : (index, index, index) -> ()
  return
}
