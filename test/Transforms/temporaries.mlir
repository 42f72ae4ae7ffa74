// RUN: %{respell} %s | devmem-opt --split-input-file --devmem-import --devmem-place | FileCheck %s
// RUN: %{respell} %s | devmem-opt --split-input-file --devmem-import --devmem-place=pool=none \
// RUN:   | FileCheck %s --check-prefix=NONE --implicit-check-not=pool \
// RUN:     --implicit-check-not=devmem.temporary
// RUN: %{respell} %s | devmem-opt --split-input-file --devmem-import --devmem-place --remarks-filter=devmem \
// RUN:   -o /dev/null 2>&1 | grep -o 'Reason=.*' | FileCheck %s --check-prefix=WHY

// NONE: devmem.target_allocmem
// NONE: devmem.target_freemem

// The slot is used twice, and the first address goes on through a second slot.
// CHECK-LABEL: @through_slots
// CHECK: devmem.size %{{.*}} scale 1
// CHECK: %[[A:.*]] = devmem.storage.alloc
// CHECK: devmem.size scale 8
// CHECK: %[[B:.*]] = devmem.storage.alloc
// CHECK: devmem.storage.free %{{.*}}, %[[B]]
// CHECK: devmem.storage.free %{{.*}}, %[[A]]
llvm.func @through_slots(%device: i32, %bytes: i64) {
  %one = llvm.mlir.constant(1 : i64) : i64
  %slot = llvm.alloca %one x !llvm.ptr : (i64) -> !llvm.ptr
  %other = llvm.alloca %one x !llvm.ptr : (i64) -> !llvm.ptr
  %a = omp.target_allocmem %device : i32, i8(%bytes : i64)
  %pointer = llvm.inttoptr %a : i64 to !llvm.ptr
  llvm.store %pointer, %slot : !llvm.ptr, !llvm.ptr
  %map = omp.map.info var_ptr(%slot : !llvm.ptr, !llvm.ptr) map_clauses(to) capture(ByRef) -> !llvm.ptr
  omp.target map_entries(%map -> %copy : !llvm.ptr) {
    %seen = llvm.load %copy : !llvm.ptr -> !llvm.ptr
    omp.terminator
  }
  %moved = llvm.load %slot : !llvm.ptr -> !llvm.ptr
  llvm.store %moved, %other : !llvm.ptr, !llvm.ptr
  %b = omp.target_allocmem %device : i32, i64
  llvm.store %b, %slot : i64, !llvm.ptr
  %second = llvm.load %slot : !llvm.ptr -> i64
  omp.target_freemem %device, %second : i32, i64
  %first = llvm.load %other : !llvm.ptr -> !llvm.ptr
  %address = llvm.ptrtoint %first : !llvm.ptr to i64
  omp.target_freemem %device, %address : i32, i64
  llvm.return
}

// CHECK-LABEL: @freed_in_other_blocks
// CHECK: %[[A:.*]] = devmem.storage.alloc
// CHECK-COUNT-2: devmem.storage.free %{{.*}}, %[[A]]
llvm.func @freed_in_other_blocks(%device: i32, %again: i1, %left: i1) {
  %one = llvm.mlir.constant(1 : i64) : i64
  %slot = llvm.alloca %one x i64 : (i64) -> !llvm.ptr
  %a = omp.target_allocmem %device : i32, i64
  llvm.store %a, %slot : i64, !llvm.ptr
  llvm.br ^loop
^loop:
  llvm.cond_br %again, ^loop, ^after
^after:
  llvm.cond_br %left, ^left, ^right
^left:
  %address = llvm.load %slot : !llvm.ptr -> i64
  omp.target_freemem %device, %address : i32, i64
  llvm.return
^right:
  omp.target_freemem %device, %a : i32, i64
  llvm.return
}

// -----

// Nothing below comes from a pool.
// CHECK-LABEL: @overwritten
// CHECK-NOT: devmem.storage
// WHY-COUNT-8: not every path is known to free it
// WHY-COUNT-2: another op may free it first
// WHY-NOT: Reason
func.func @overwritten(%device: i32, %one: i64, %foreign: i64) {
  %slot = llvm.alloca %one x i64 : (i64) -> !llvm.ptr
  %a = omp.target_allocmem %device : i32, i64
  llvm.store %a, %slot : i64, !llvm.ptr
  llvm.store %foreign, %slot : i64, !llvm.ptr
  %address = llvm.load %slot : !llvm.ptr -> i64
  omp.target_freemem %device, %address : i32, i64
  return
}

func.func @overwritten_in_a_branch(%device: i32, %one: i64, %foreign: i64, %if: i1) {
  %slot = llvm.alloca %one x i64 : (i64) -> !llvm.ptr
  %a = omp.target_allocmem %device : i32, i64
  llvm.store %a, %slot : i64, !llvm.ptr
  scf.if %if {
    llvm.store %foreign, %slot : i64, !llvm.ptr
  }
  %address = llvm.load %slot : !llvm.ptr -> i64
  omp.target_freemem %device, %address : i32, i64
  return
}

func.func private @change(!llvm.ptr)
func.func @slot_escapes(%device: i32, %one: i64) {
  %slot = llvm.alloca %one x i64 : (i64) -> !llvm.ptr
  %a = omp.target_allocmem %device : i32, i64
  llvm.store %a, %slot : i64, !llvm.ptr
  call @change(%slot) : (!llvm.ptr) -> ()
  %address = llvm.load %slot : !llvm.ptr -> i64
  omp.target_freemem %device, %address : i32, i64
  return
}

func.func @kernel_writes_the_slot(%device: i32, %one: i64) {
  %slot = llvm.alloca %one x i64 : (i64) -> !llvm.ptr
  %a = omp.target_allocmem %device : i32, i64
  llvm.store %a, %slot : i64, !llvm.ptr
  %map = omp.map.info var_ptr(%slot : !llvm.ptr, i64) map_clauses(to) capture(ByRef) -> !llvm.ptr
  omp.target map_entries(%map -> %copy : !llvm.ptr) {
    %zero = llvm.mlir.constant(0 : i64) : i64
    llvm.store %zero, %copy : i64, !llvm.ptr
    omp.terminator
  }
  %address = llvm.load %slot : !llvm.ptr -> i64
  omp.target_freemem %device, %address : i32, i64
  return
}

func.func @slot_is_copied_back(%device: i32, %one: i64) {
  %slot = llvm.alloca %one x i64 : (i64) -> !llvm.ptr
  %a = omp.target_allocmem %device : i32, i64
  llvm.store %a, %slot : i64, !llvm.ptr
  %map = omp.map.info var_ptr(%slot : !llvm.ptr, i64) map_clauses(from) capture(ByRef) -> !llvm.ptr
  omp.target map_entries(%map -> %copy : !llvm.ptr) {
    omp.terminator
  }
  %address = llvm.load %slot : !llvm.ptr -> i64
  omp.target_freemem %device, %address : i32, i64
  return
}

func.func @returned(%device: i32) -> i64 {
  %a = omp.target_allocmem %device : i32, i64
  return %a : i64
}

llvm.func @returned_on_one_path(%device: i32, %if: i1, %none: i64) -> i64 {
  %a = omp.target_allocmem %device : i32, i64
  llvm.cond_br %if, ^free, ^keep
^free:
  omp.target_freemem %device, %a : i32, i64
  llvm.return %none : i64
^keep:
  llvm.return %a : i64
}

llvm.func @only_the_last_is_freed(%device: i32, %again: i1) {
  llvm.br ^loop
^loop:
  %a = omp.target_allocmem %device : i32, i64
  llvm.cond_br %again, ^loop, ^after
^after:
  omp.target_freemem %device, %a : i32, i64
  llvm.return
}

func.func private @exit()
func.func @freed_early(%device: i32, %if: i1) {
  %a = omp.target_allocmem %device : i32, i64
  scf.if %if {
    omp.target_freemem %device, %a : i32, i64
    func.call @exit() : () -> ()
  }
  omp.target_freemem %device, %a : i32, i64
  return
}

func.func private @give_up(%device: i32, %address: i64) {
  omp.target_freemem %device, %address : i32, i64
  call @exit() : () -> ()
  return
}
func.func @freed_by_a_callee(%device: i32, %if: i1) {
  %a = omp.target_allocmem %device : i32, i64
  scf.if %if {
    func.call @give_up(%device, %a) : (i32, i64) -> ()
  }
  omp.target_freemem %device, %a : i32, i64
  return
}

// A raw op of the user's own is one vendor call.
func.func @raw(%device: i32) {
  %a = devmem.target_allocmem %device : i32, i64
  devmem.target_freemem %device, %a : i32, i64
  return
}
