// Three buffers of 256 bytes are live at once. Each is written once; %hot is then read 10 times,
// %warm 3 times and %cold once. The one that moves takes its views, loops and callees along.

// DEFINE: %{capacity} = 512
// DEFINE: %{options} = capacity=1:%{capacity} spill=true split-lifetimes=false
// DEFINE: %{plan} = devmem-opt %s --devmem-memref-pipeline='%{options}' --remarks-filter=devmem 2>&1
// DEFINE: %{run} = devmem-run %s --fail-on-leak --pipeline-options='%{options}' | grep -x 1728

// RUN: %{plan} | FileCheck %s --implicit-check-not=Spilled
// RUN: %{run}
// CHECK: spill.mlir:[[#@LINE+33]]:{{.*}} Spilled {{.*}}Traffic=512
// CHECK: InSpace0=512
// CHECK: func.func private @half(%{{.*}}: memref<64xi32>, %{{.*}}: index) -> memref<*xi32>

// REDEFINE: %{capacity} = 511
// RUN: %{plan} | FileCheck %s --check-prefix=TWO --implicit-check-not=Spilled
// RUN: %{run}
// TWO: Spilled {{.*}}Traffic=1024
// TWO: Spilled {{.*}}Traffic=512

// REDEFINE: %{capacity} = 768
// RUN: %{plan} | not grep Spilled
// RUN: %{run}

func.func private @half(%x: memref<64xi32, 1>, %at: index) -> memref<*xi32, 1> {
  %part = memref.subview %x[%at] [32] [1] : memref<64xi32, 1> to memref<32xi32, strided<[1], offset: ?>, 1>
  %any = memref.cast %part : memref<32xi32, strided<[1], offset: ?>, 1> to memref<*xi32, 1>
  return %any : memref<*xi32, 1>
}

func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c10 = arith.constant 10 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %eight = arith.constant 8 : i32
  %hot = memref.alloc() : memref<64xi32, 1>
  %warm = memref.alloc() : memref<64xi32, 1>
  %cold = memref.alloc() : memref<64xi32, 1>
  linalg.fill ins(%one : i32) outs(%hot : memref<64xi32, 1>)
  linalg.fill ins(%three : i32) outs(%warm : memref<64xi32, 1>)
  linalg.fill ins(%eight : i32) outs(%cold : memref<64xi32, 1>)
  %same = scf.for %i = %c0 to %c1 step %c1 iter_args(%x = %cold) -> memref<64xi32, 1> {
    scf.yield %x : memref<64xi32, 1>
  }
  %any = call @half(%same, %c32) : (memref<64xi32, 1>, index) -> memref<*xi32, 1>
  %part = memref.cast %any : memref<*xi32, 1> to memref<32xi32, strided<[1], offset: ?>, 1>
  %sum = scf.for %i = %c0 to %c64 step %c1 iter_args(%s = %zero) -> i32 {
    %a = scf.for %k = %c0 to %c10 step %c1 iter_args(%t = %s) -> i32 {
      %v = memref.load %hot[%i] : memref<64xi32, 1>
      %next = arith.addi %t, %v : i32
      scf.yield %next : i32
    }
    %b = scf.for %k = %c0 to %c3 step %c1 iter_args(%t = %a) -> i32 {
      %v = memref.load %warm[%i] : memref<64xi32, 1>
      %next = arith.addi %t, %v : i32
      scf.yield %next : i32
    }
    %j = arith.remui %i, %c32 : index
    %v = memref.load %part[%j] : memref<32xi32, strided<[1], offset: ?>, 1>
    %c = arith.addi %b, %v : i32
    scf.yield %c : i32
  }
  return %sum : i32
}
