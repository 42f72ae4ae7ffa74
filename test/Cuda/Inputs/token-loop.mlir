// Tokens that a loop and a branch pass on, which upstream refuses or miscompiles.
// expect: 4 9 7
func.func @loop(%host: memref<64xi32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t0 = gpu.wait async
  %t = scf.for %i = %c0 to %n step %c1 iter_args(%previous = %t0) -> !gpu.async.token {
    %value = arith.index_cast %i : index to i32
    %a, %t1 = gpu.alloc async [%previous] () : memref<64xi32>
    %t2 = gpu.memset async [%t1] %a, %value : memref<64xi32>, i32
    %t3 = gpu.memcpy async [%t2] %host, %a : memref<64xi32>, memref<64xi32>
    %t4 = gpu.dealloc async [%t3] %a : memref<64xi32>
    scf.yield %t4 : !gpu.async.token
  }
  gpu.wait [%t]
  return
}

func.func @branch(%host: memref<64xi32>, %again: i1) {
  %k7 = arith.constant 7 : i32
  %k9 = arith.constant 9 : i32
  %t0 = gpu.wait async
  %a, %t1 = gpu.alloc async [%t0] () : memref<64xi32>
  %t2 = gpu.memset async [%t1] %a, %k7 : memref<64xi32>, i32
  cf.cond_br %again, ^again, ^copy(%t2 : !gpu.async.token)
^again:
  %forked = gpu.wait async [%t2]
  %t3 = gpu.memset async [%forked] %a, %k9 : memref<64xi32>, i32
  cf.br ^copy(%t3 : !gpu.async.token)
^copy(%filled: !gpu.async.token):
  %t4 = gpu.memcpy async [%filled] %host, %a : memref<64xi32>, memref<64xi32>
  %t5 = gpu.dealloc async [%t4] %a : memref<64xi32>
  gpu.wait [%t5]
  return
}

func.func private @print(%host: memref<64xi32>) {
  %c63 = arith.constant 63 : index
  %last = memref.load %host[%c63] : memref<64xi32>
  vector.print %last : i32
  return
}

func.func @main() {
  %c5 = arith.constant 5 : index
  %true = arith.constant true
  %false = arith.constant false
  %host = memref.alloca() : memref<64xi32>
  call @loop(%host, %c5) : (memref<64xi32>, index) -> ()
  call @print(%host) : (memref<64xi32>) -> ()
  call @branch(%host, %true) : (memref<64xi32>, i1) -> ()
  call @print(%host) : (memref<64xi32>) -> ()
  call @branch(%host, %false) : (memref<64xi32>, i1) -> ()
  call @print(%host) : (memref<64xi32>) -> ()
  return
}
