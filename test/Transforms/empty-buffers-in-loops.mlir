// Empty buffers are all null. They must not crowd out the loop's note of a real one.

// RUN: devmem-run --fail-on-leak %s | grep -x 2
// RUN: devmem-run --fail-on-leak --pool=none %s | grep -x 2

memref.global "private" constant @sizes : memref<6xindex> = dense<[0, 0, 0, 1, 2, 2]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %one = arith.constant 1 : i32
  %sizes = memref.get_global @sizes : memref<6xindex>
  %first = memref.alloc(%c1) : memref<?xi32>
  %older, %newer = scf.for %i = %c0 to %c6 step %c1 iter_args(%a = %first, %b = %first)
      -> (memref<?xi32>, memref<?xi32>) {
    %n = memref.load %sizes[%i] : memref<6xindex>
    %c = memref.alloc(%n) : memref<?xi32>
    linalg.fill ins(%one : i32) outs(%a : memref<?xi32>)
    linalg.fill ins(%one : i32) outs(%c : memref<?xi32>)
    scf.yield %b, %c : memref<?xi32>, memref<?xi32>
  }
  linalg.fill ins(%one : i32) outs(%newer : memref<?xi32>)
  %length = memref.dim %newer, %c0 : memref<?xi32>
  vector.print %length : index
  return
}
