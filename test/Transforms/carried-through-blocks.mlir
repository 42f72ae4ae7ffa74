// A cycle of blocks passes a buffer back to the op whose region allocated it. That op uses it
// before it allocates again, or gives it back without allocating.
// DEFINE: %{run} = env MALLOC_PERTURB_=165 GLIBC_TUNABLES=glibc.malloc.tcache_count=0 \
// DEFINE:   devmem-run %s --target=memref --fail-on-leak
// RUN: %{run} | FileCheck %s --match-full-lines
// RUN: %{run} --pipeline-options=plan=false | FileCheck %s --match-full-lines

!m = memref<i64>

func.func private @successor(%m: !m) -> i64 {
  %one = arith.constant 1 : i64
  %v = memref.load %m[] : !m
  %next = arith.addi %v, %one : i64
  return %next : i64
}

// CHECK: 4
func.func @loop_in_header(%first: !m) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  cf.br ^header(%c0, %first : index, !m)
^header(%i: index, %carried: !m):
  %last = scf.for %j = %c0 to %i step %c1 iter_args(%old = %carried) -> !m {
    %v = func.call @successor(%old) : (!m) -> i64
    %new = memref.alloc() : !m
    memref.store %v, %new[] : !m
    scf.yield %new : !m
  }
  %again = arith.cmpi ult, %i, %c2 : index
  cf.cond_br %again, ^latch, ^exit
^latch:
  %next = arith.addi %i, %c1 : index
  cf.br ^header(%next, %last : index, !m)
^exit:
  %result = call @successor(%last) : (!m) -> i64
  vector.print %result : i64
  return
}

// CHECK-NEXT: 2
func.func @branch_after_header(%first: !m) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  cf.br ^header(%c0, %first : index, !m)
^header(%i: index, %carried: !m):
  %renews = arith.cmpi eq, %i, %c0 : index
  cf.br ^body
^body:
  %last = scf.if %renews -> !m {
    %v = func.call @successor(%carried) : (!m) -> i64
    %new = memref.alloc() : !m
    memref.store %v, %new[] : !m
    scf.yield %new : !m
  } else {
    scf.yield %carried : !m
  }
  %again = arith.cmpi ult, %i, %c2 : index
  cf.cond_br %again, ^latch, ^exit
^latch:
  %next = arith.addi %i, %c1 : index
  cf.br ^header(%next, %last : index, !m)
^exit:
  %result = call @successor(%last) : (!m) -> i64
  vector.print %result : i64
  return
}

func.func @main() {
  %zero = arith.constant 0 : i64
  %first = memref.alloca() : !m
  memref.store %zero, %first[] : !m
  call @loop_in_header(%first) : (!m) -> ()
  call @branch_after_header(%first) : (!m) -> ()
  return
}
