// What front ends emit beyond plain linalg.

// RUN: devmem-run %s --target=stock --fail-on-leak | FileCheck %s
// RUN: devmem-run %s --target=stock --fail-on-leak -O3 | FileCheck %s

// A function does not hide libm's of the same name.
func.func @tanh(%x: f64) -> f64 {
  %y = math.tanh %x : f64
  return %y : f64
}

func.func @scalars(%x: f32, %n: i32) {
  // CHECK: 0.5205
  %erf = math.erf %x : f32
  vector.print %erf : f32
  // CHECK-NEXT: 27
  %power = math.ipowi %n, %n : i32
  vector.print %power : i32
  // CHECK-NEXT: 0.462117
  %wide = arith.extf %x : f32 to f64
  %tanh = call @tanh(%wide) : (f64) -> f64
  vector.print %tanh : f64
  // CHECK-NEXT: 0.707107
  %z = complex.create %x, %x : complex<f32>
  %abs = complex.abs %z : complex<f32>
  vector.print %abs : f32
  // CHECK-NEXT: 0.25
  %short = arith.truncf %x : f32 to bf16
  %square = arith.mulf %short, %short : bf16
  %long = arith.extf %square : bf16 to f32
  vector.print %long : f32
  return
}

func.func @main() {
  %half = arith.constant 0.5 : f32
  %three = arith.constant 3 : i32
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  call @scalars(%half, %three) : (f32, i32) -> ()

  // CHECK-NEXT: ( 2, 0, 4, 0 )
  %weights = arith.constant dense_resource<weights> : tensor<2xi32>
  %doubled = arith.addi %weights, %weights : tensor<2xi32>
  %zeros = tensor.splat %zero : tensor<4xi32>
  %spread = tensor.insert_slice %doubled into %zeros[0] [2] [2] : tensor<2xi32> into tensor<4xi32>
  %v = vector.transfer_read %spread[%c0], %zero : tensor<4xi32>, vector<4xi32>
  vector.print %v : vector<4xi32>
  return
}

{-#
  dialect_resources: {
    builtin: { weights: "0x040000000100000002000000" }
  }
#-}
