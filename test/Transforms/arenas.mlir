// Which buffers share an arena, and where it lives.
// RUN: devmem-opt %s --allow-unregistered-dialect --devmem-import --devmem-plan | FileCheck %s

!buf = memref<256xi8>
!huge = memref<8388608xi8>
func.func private @use(!buf)
func.func private @use_huge(!huge)
func.func private @work()

// CHECK-LABEL: @from_first_use_to_last
// CHECK:      call @work
// CHECK:      %[[ARENA:.*]] = devmem.alloc {{.*}} alignment 64 : memref<256xi8>
// CHECK-COUNT-2: call @use
// CHECK-NEXT: devmem.dealloc {{.*}} %[[ARENA]]
// CHECK-NEXT: call @work
func.func @from_first_use_to_last() {
  %a = memref.alloc() : !buf
  %b = memref.alloc() : !buf
  call @work() : () -> ()
  call @use(%a) : (!buf) -> ()
  call @use(%b) : (!buf) -> ()
  call @work() : () -> ()
  return
}

// The arms share their own buffers, and those that they yield.
// CHECK-LABEL: @arms
// CHECK: devmem.alloc {{.*}} : memref<512xi8>
// CHECK-NOT: devmem.alloc
func.func @arms(%which: i1) {
  %r = scf.if %which -> !buf {
    %a = memref.alloc() : !buf
    %scratch = memref.alloc() : !buf
    func.call @use(%a) : (!buf) -> ()
    func.call @use(%scratch) : (!buf) -> ()
    scf.yield %a : !buf
  } else {
    %b = memref.alloc() : !buf
    %scratch = memref.alloc() : !buf
    func.call @use(%b) : (!buf) -> ()
    func.call @use(%scratch) : (!buf) -> ()
    scf.yield %b : !buf
  }
  call @use(%r) : (!buf) -> ()
  return
}

// CHECK-LABEL: @rare_path
// CHECK: devmem.alloc {{.*}} : memref<256xi8>
// CHECK: scf.if
// CHECK: devmem.alloc {{.*}} : memref<8388608xi8>
func.func @rare_path(%rare: i1) {
  %small = memref.alloc() : !buf
  call @use(%small) : (!buf) -> ()
  scf.if %rare {
    %large = memref.alloc() : !huge
    func.call @use_huge(%large) : (!huge) -> ()
  }
  return
}

// CHECK-LABEL: @each_thread_its_own
// CHECK-NOT: devmem.alloc
// CHECK: scf.forall
// CHECK: devmem.alloc {{.*}} : memref<256xi8>
// CHECK: scf.for
// CHECK-NEXT: memref.view
func.func @each_thread_its_own(%n: index) {
  scf.forall (%thread) in (4) {
    scf.for %i = %thread to %n step %n {
      %a = memref.alloc() : !buf
      func.call @use(%a) : (!buf) -> ()
    }
  }
  return
}

// CHECK-LABEL: @kinds_of_memory
// CHECK: devmem.alloc %arg0 scope(device) alignment 256 : memref<256xi8>
// CHECK: devmem.alloc %arg0 scope(managed) inferred
// CHECK: devmem.alloc %arg1 scope(device) inferred
// CHECK-NOT: devmem.alloc
func.func @kinds_of_memory(%one: i32, %other: i32) {
  %a = devmem.alloc %one scope(device) : !buf
  call @use(%a) : (!buf) -> ()
  %b = devmem.alloc %one scope(managed) : !buf
  call @use(%b) : (!buf) -> ()
  %c = devmem.alloc %other scope(device) : !buf
  call @use(%c) : (!buf) -> ()
  %d = devmem.alloc %one scope(device) : !buf
  call @use(%d) : (!buf) -> ()
  return
}

// The device may exist only where the program checks for it.
// CHECK-LABEL: @optional_device
// CHECK-NOT: devmem.alloc
// CHECK: scf.if
// CHECK: devmem.alloc
func.func @optional_device(%present: i1) {
  %device = arith.constant 1 : i32
  scf.if %present {
    %a = devmem.alloc %device scope(device) : !buf
    func.call @use(%a) : (!buf) -> ()
  }
  return
}

// CHECK-LABEL: @unknown_op
// CHECK: %[[KEPT:.*]] = memref.alloc
// CHECK: "test.keep"(%[[KEPT]])
func.func @unknown_op() {
  %a = memref.alloc() : !buf
  %alias = "test.keep"(%a) : (!buf) -> !buf
  %b = memref.alloc() : !buf
  call @use(%b) : (!buf) -> ()
  call @use(%alias) : (!buf) -> ()
  return
}

// The task's buffer is in use until the wait, and no longer.
// CHECK-LABEL: @awaited
// CHECK: devmem.alloc {{.*}} : memref<512xi8>
// CHECK-NOT: alloc
// CHECK: dealloc
func.func @awaited() {
  %a = memref.alloc() : !buf
  %first = async.execute {
    func.call @use(%a) : (!buf) -> ()
    async.yield
  }
  %second = async.execute [%first] {
    async.yield
  }
  %during = memref.alloc() : !buf
  call @use(%during) : (!buf) -> ()
  async.await %second : !async.token
  %after = memref.alloc() : memref<512xi8>
  %c0 = arith.constant 0 : index
  %v = memref.load %after[%c0] : memref<512xi8>
  return
}
