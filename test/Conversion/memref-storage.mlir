// Addresses, the host's number and streams, which the memref dialect has no words for.

// RUN: devmem-run %s --target=memref --fail-on-leak | FileCheck %s --match-full-lines
// RUN: devmem-run %s --target=openmp --fail-on-leak | FileCheck %s --match-full-lines

// CHECK: 0
// CHECK-NEXT: 7
func.func @main() {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c256 = arith.constant 256 : index
  %mask = arith.constant 127 : i64
  %seven = arith.constant 7 : i32
  %host = devmem.host_device
  %pool = devmem.pool.default %host caching : !devmem.pool<host>
  %storage = devmem.storage.alloc %pool, %c256 alignment 128 : !devmem.pool<host> -> !devmem.storage<host>
  %address = devmem.storage.address %storage : !devmem.storage<host>
  %excess = arith.andi %address, %mask : i64
  vector.print %excess : i64

  %created = devmem.stream.create %host
  %handle = devmem.stream.to_handle %created
  %stream = devmem.stream.from_handle %handle
  %view = devmem.storage.view %storage[%c64] : !devmem.storage<host> -> memref<1xvector<32xi8>>
  %words = devmem.storage.view %storage[%c64] : !devmem.storage<host> -> memref<8xi32>
  devmem.fill %words on %host scope(host) with %seven stream(%stream) : memref<8xi32>
  devmem.stream.synchronize %stream
  %bytes = memref.load %view[%c0] : memref<1xvector<32xi8>>
  %first = vector.extract %bytes[0] : i8 from vector<32xi8>
  vector.print %first : i8
  devmem.stream.destroy %created
  devmem.storage.free %pool, %storage : !devmem.pool<host>, !devmem.storage<host>
  return
}
