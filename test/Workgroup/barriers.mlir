// Which barriers part two buffers of 256 bytes. None is added.

// RUN: devmem-opt %s --allow-unregistered-dialect --devmem-plan=report=%t.json -o %t.mlir
// RUN: %{arenas} %t.json | FileCheck %s
// RUN: grep -c '^ *gpu.barrier' %s > %t.barriers
// RUN: grep -c '^ *gpu.barrier' %t.mlir | diff %t.barriers -

!s = memref<64xf32, #gpu.address_space<workgroup>>

gpu.module @kernels {
// CHECK-DAG: {{^}}barrier: 256 of 512
gpu.func @barrier(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  memref.store %v, %a[%t] : !s
  gpu.barrier
  %x1 = memref.load %a[%n] : !s
  gpu.barrier
  memref.store %v, %b[%t] : !s
  gpu.barrier
  %x2 = memref.load %b[%n] : !s
  gpu.return
}

// CHECK-DAG: {{^}}no_barrier: 512 of 512
gpu.func @no_barrier(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  memref.store %v, %a[%t] : !s
  gpu.barrier
  %x3 = memref.load %a[%n] : !s
  memref.store %v, %b[%t] : !s
  gpu.barrier
  %x4 = memref.load %b[%n] : !s
  gpu.return
}

// CHECK-DAG: {{^}}vendor: 256 of 512
gpu.func @vendor(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  memref.store %v, %a[%t] : !s
  gpu.barrier
  %x5 = memref.load %a[%n] : !s
  nvvm.barrier
  memref.store %v, %b[%t] : !s
  gpu.barrier
  %x6 = memref.load %b[%n] : !s
  gpu.return
}

// CHECK-DAG: {{^}}some_threads: 512 of 512
gpu.func @some_threads(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  memref.store %v, %a[%t] : !s
  gpu.barrier
  %x7 = memref.load %a[%n] : !s
  %id = arith.constant 32 : i32
  nvvm.barrier id = %id number_of_threads = %id
  memref.store %v, %b[%t] : !s
  gpu.barrier
  %x8 = memref.load %b[%n] : !s
  gpu.return
}

// CHECK-DAG: {{^}}skipped: 512 of 512
gpu.func @skipped(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  memref.store %v, %a[%t] : !s
  gpu.barrier
  %x9 = memref.load %a[%n] : !s
  scf.if %all {
    gpu.barrier
  }
  memref.store %v, %b[%t] : !s
  gpu.barrier
  %x10 = memref.load %b[%n] : !s
  gpu.return
}

// CHECK-DAG: {{^}}both_arms: 256 of 512
gpu.func @both_arms(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  memref.store %v, %a[%t] : !s
  gpu.barrier
  %x11 = memref.load %a[%n] : !s
  scf.if %all {
    gpu.barrier
  } else {
    gpu.barrier
  }
  memref.store %v, %b[%t] : !s
  gpu.barrier
  %x12 = memref.load %b[%n] : !s
  gpu.return
}

// CHECK-DAG: {{^}}both_arms_divergent: 512 of 512
gpu.func @both_arms_divergent(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %few = arith.cmpi ult, %t, %n : index
  memref.store %v, %a[%t] : !s
  gpu.barrier
  %x13 = memref.load %a[%n] : !s
  scf.if %few {
    gpu.barrier
  } else {
    gpu.barrier
  }
  memref.store %v, %b[%t] : !s
  gpu.barrier
  %x14 = memref.load %b[%n] : !s
  gpu.return
}

// All threads take one arm or the other.
// CHECK-DAG: {{^}}uniform_arms: 256 of 512
gpu.func @uniform_arms(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  scf.if %all {
    memref.store %v, %a[%t] : !s
    gpu.barrier
    %x15 = memref.load %a[%n] : !s
  } else {
    memref.store %v, %b[%t] : !s
    gpu.barrier
    %x16 = memref.load %b[%n] : !s
  }
  gpu.return
}

// No path leads from one arm to the other, but they run at once.
// CHECK-DAG: {{^}}divergent_arms: 512 of 512
gpu.func @divergent_arms(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %few = arith.cmpi ult, %t, %n : index
  cf.cond_br %few, ^one, ^other
^one:
  memref.store %v, %a[%t] : !s
  %x17 = memref.load %a[%t] : !s
  cf.br ^end
^other:
  memref.store %v, %b[%t] : !s
  %x18 = memref.load %b[%t] : !s
  cf.br ^end
^end:
  gpu.return
}

// CHECK-DAG: {{^}}after_join: 256 of 512
gpu.func @after_join(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %few = arith.cmpi ult, %t, %n : index
  cf.cond_br %few, ^one, ^end
^one:
  memref.store %v, %a[%t] : !s
  cf.br ^end
^end:
  gpu.barrier
  %x19 = memref.load %a[%n] : !s
  gpu.barrier
  memref.store %v, %b[%t] : !s
  gpu.barrier
  %x20 = memref.load %b[%n] : !s
  gpu.return
}

// CHECK-DAG: {{^}}uniform_exit: 256 of 512
gpu.func @uniform_exit(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  cf.cond_br %all, ^exit, ^stay
^exit:
  gpu.return
^stay:
  memref.store %v, %a[%t] : !s
  gpu.barrier
  %x21 = memref.load %a[%n] : !s
  gpu.barrier
  memref.store %v, %b[%t] : !s
  gpu.barrier
  %x22 = memref.load %b[%n] : !s
  gpu.return
}

// CHECK-DAG: {{^}}divergent_exit: 512 of 512
gpu.func @divergent_exit(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %few = arith.cmpi ult, %t, %n : index
  cf.cond_br %few, ^exit, ^stay
^exit:
  gpu.return
^stay:
  memref.store %v, %a[%t] : !s
  gpu.barrier
  %x23 = memref.load %a[%n] : !s
  gpu.barrier
  memref.store %v, %b[%t] : !s
  gpu.barrier
  %x24 = memref.load %b[%n] : !s
  gpu.return
}

// CHECK-DAG: {{^}}loop_that_runs: 256 of 512
gpu.func @loop_that_runs(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  memref.store %v, %a[%t] : !s
  gpu.barrier
  %x25 = memref.load %a[%n] : !s
  scf.for %i = %c0 to %c4 step %c1 {
    gpu.barrier
  }
  memref.store %v, %b[%t] : !s
  gpu.barrier
  %x26 = memref.load %b[%n] : !s
  gpu.return
}

// CHECK-DAG: {{^}}loop_that_may_not: 512 of 512
gpu.func @loop_that_may_not(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  memref.store %v, %a[%t] : !s
  gpu.barrier
  %x27 = memref.load %a[%n] : !s
  scf.for %i = %c0 to %n step %c1 {
    gpu.barrier
  }
  memref.store %v, %b[%t] : !s
  gpu.barrier
  %x28 = memref.load %b[%n] : !s
  gpu.return
}

// CHECK-DAG: {{^}}loaded: 256 of 512
gpu.func @loaded(%v: f32, %n: index, %all: i1, %flags: memref<?xi1>) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %flag = memref.load %flags[%n] : memref<?xi1>
  scf.if %flag {
    memref.store %v, %a[%t] : !s
    gpu.barrier
    %x29 = memref.load %a[%n] : !s
    gpu.barrier
    memref.store %v, %b[%t] : !s
    gpu.barrier
    %x30 = memref.load %b[%n] : !s
  }
  gpu.return
}

// CHECK-DAG: {{^}}loaded_by_thread: 512 of 512
gpu.func @loaded_by_thread(%v: f32, %n: index, %all: i1, %flags: memref<?xi1>) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %flag = memref.load %flags[%t] : memref<?xi1>
  scf.if %flag {
    memref.store %v, %a[%t] : !s
    gpu.barrier
    %x31 = memref.load %a[%n] : !s
    gpu.barrier
    memref.store %v, %b[%t] : !s
    gpu.barrier
    %x32 = memref.load %b[%n] : !s
  }
  gpu.return
}

// CHECK-DAG: {{^}}loaded_from_stack: 512 of 512
gpu.func @loaded_from_stack(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %few = arith.cmpi ult, %t, %n : index
  %own = memref.alloca() : memref<i1>
  memref.store %few, %own[] : memref<i1>
  %flag = memref.load %own[] : memref<i1>
  scf.if %flag {
    memref.store %v, %a[%t] : !s
    gpu.barrier
    %x33 = memref.load %a[%n] : !s
    gpu.barrier
    memref.store %v, %b[%t] : !s
    gpu.barrier
    %x34 = memref.load %b[%n] : !s
  }
  gpu.return
}

// Under a lock, each thread may load another value.
// CHECK-DAG: {{^}}loaded_in_turn: 512 of 512
gpu.func @loaded_in_turn(%v: f32, %n: index, %flag: memref<i1>, %lock: memref<i32>, %one: i32)
    workgroup(%a: !s, %b: !s) kernel {
  scf.while : () -> () {
    %old = memref.atomic_rmw assign %one, %lock[] : (i32, memref<i32>) -> i32
    %busy = arith.cmpi eq, %old, %one : i32
    scf.condition(%busy)
  } do {
    scf.yield
  }
  %first = memref.load %flag[] : memref<i1>
  cf.cond_br %first, ^one, ^other
^one:
  memref.store %v, %a[%n] : !s
  gpu.return
^other:
  memref.store %v, %b[%n] : !s
  gpu.return
}

memref.global "private" @own : memref<i1, 5> = uninitialized
// CHECK-DAG: {{^}}loaded_from_private_global: 512 of 512
gpu.func @loaded_from_private_global(%v: f32, %n: index) workgroup(%a: !s, %b: !s) kernel {
  %own = memref.get_global @own : memref<i1, 5>
  %generic = memref.memory_space_cast %own : memref<i1, 5> to memref<i1>
  %flag = memref.load %generic[] : memref<i1>
  scf.if %flag {
    memref.store %v, %a[%n] : !s
    gpu.barrier
    memref.store %v, %b[%n] : !s
  }
  gpu.return
}

// CHECK-DAG: {{^}}unknown_flag: 512 of 512
gpu.func @unknown_flag(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %flag = "some.flag"() : () -> i1
  scf.if %flag {
    memref.store %v, %a[%t] : !s
    gpu.barrier
    %x35 = memref.load %a[%n] : !s
    gpu.barrier
    memref.store %v, %b[%t] : !s
    gpu.barrier
    %x36 = memref.load %b[%n] : !s
  }
  gpu.return
}

// What a loop gives depends on how often it ran.
// CHECK-DAG: {{^}}counted_by_thread: 512 of 512
gpu.func @counted_by_thread(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = scf.for %i = %c0 to %t step %c1 iter_args(%flag = %all) -> i1 {
    %next = arith.xori %flag, %all : i1
    scf.yield %next : i1
  }
  scf.if %last {
    memref.store %v, %a[%t] : !s
    gpu.barrier
    %x37 = memref.load %a[%n] : !s
    gpu.barrier
    memref.store %v, %b[%t] : !s
    gpu.barrier
    %x38 = memref.load %b[%n] : !s
  }
  gpu.return
}

// CHECK-DAG: {{^}}chosen_by_thread: 512 of 512
gpu.func @chosen_by_thread(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  %few = arith.cmpi ult, %t, %n : index
  %none = arith.constant false
  cf.cond_br %few, ^end(%all : i1), ^end(%none : i1)
^end(%flag: i1):
  scf.if %flag {
    memref.store %v, %a[%t] : !s
    gpu.barrier
    %x39 = memref.load %a[%n] : !s
    gpu.barrier
    memref.store %v, %b[%t] : !s
    gpu.barrier
    %x40 = memref.load %b[%n] : !s
  }
  gpu.return
}

// CHECK-DAG: {{^}}unknown_region: 512 of 512
gpu.func @unknown_region(%v: f32, %n: index, %all: i1) workgroup(%a: !s, %b: !s) kernel {
  %t = gpu.thread_id x
  memref.store %v, %a[%t] : !s
  gpu.barrier
  %x41 = memref.load %a[%n] : !s
  "some.region"() ({
    gpu.barrier
    "some.end"() : () -> ()
  }) : () -> ()
  memref.store %v, %b[%t] : !s
  gpu.barrier
  %x42 = memref.load %b[%n] : !s
  gpu.return
}
}
