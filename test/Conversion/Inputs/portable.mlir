// Uses what every conversion supports, across calls, loops and branches.

func.func private @print(%value: index) {
  vector.print %value : index
  return
}

func.func private @grow(%pool: !devmem.pool<device>, %old: !devmem.storage<device>,
                        %stream: !devmem.stream, %n: index) -> !devmem.storage<device> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %bytes = devmem.size %n scale 8
  %new = devmem.storage.alloc %pool, %bytes stream(%stream) : !devmem.pool<device> -> !devmem.storage<device>
  %from = devmem.storage.view %old[%c0] : !devmem.storage<device> -> memref<index>
  %to = devmem.storage.view %new[%c0] (%n) : !devmem.storage<device> -> memref<?xindex>
  %sum = memref.load %from[] : memref<index>
  %next = arith.addi %sum, %n : index
  memref.store %next, %to[%c0] : memref<?xindex>
  devmem.storage.free %pool, %old stream(%stream) : !devmem.pool<device>, !devmem.storage<device>
  return %new : !devmem.storage<device>
}

func.func private @storage(%device: i32, %flag: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c8 = arith.constant 8 : index
  %own = devmem.pool.create %device naive : !devmem.pool<device>
  %shared = devmem.pool.default %device caching : !devmem.pool<device>
  %pool = arith.select %flag, %own, %shared : !devmem.pool<device>
  %stream = devmem.stream.create %device
  %first = devmem.storage.alloc %pool, %c8 : !devmem.pool<device> -> !devmem.storage<device>
  %cell = devmem.storage.view %first[%c0] : !devmem.storage<device> -> memref<index>
  memref.store %c0, %cell[] : memref<index>
  %fourth = scf.for %n = %c1 to %c5 step %c1 iter_args(%old = %first) -> !devmem.storage<device> {
    %new = func.call @grow(%pool, %old, %stream, %n)
        : (!devmem.pool<device>, !devmem.storage<device>, !devmem.stream, index) -> !devmem.storage<device>
    scf.yield %new : !devmem.storage<device>
  }
  %grow = func.constant @grow
      : (!devmem.pool<device>, !devmem.storage<device>, !devmem.stream, index) -> !devmem.storage<device>
  %last = scf.if %flag -> !devmem.storage<device> {
    %new = func.call_indirect %grow(%pool, %fourth, %stream, %c5)
        : (!devmem.pool<device>, !devmem.storage<device>, !devmem.stream, index) -> !devmem.storage<device>
    scf.yield %new : !devmem.storage<device>
  } else {
    scf.yield %fourth : !devmem.storage<device>
  }
  cf.br ^done(%last : !devmem.storage<device>)
^done(%result: !devmem.storage<device>):
  devmem.stream.synchronize %stream
  %total = devmem.storage.view %result[%c0] : !devmem.storage<device> -> memref<index>
  %value = memref.load %total[] : memref<index>
  func.call @print(%value) : (index) -> ()
  devmem.storage.free %pool, %result : !devmem.pool<device>, !devmem.storage<device>
  devmem.pool.trim_to %pool, %c0 : !devmem.pool<device>
  devmem.pool.destroy %own : !devmem.pool<device>
  devmem.stream.destroy %stream
  return
}

func.func private @misalignment(%buffer: memref<*xvector<32xf32>>, %alignment: index) {
  %ranked = memref.cast %buffer : memref<*xvector<32xf32>> to memref<3xvector<32xf32>>
  %address = memref.extract_aligned_pointer_as_index %ranked : memref<3xvector<32xf32>> -> index
  %rest = arith.remui %address, %alignment : index
  func.call @print(%rest) : (index) -> ()
  return
}

func.func private @buffers(%device: i32, %rows: index,
                           %marked: memref<f32> {devmem.scope = #devmem.scope<host>})
    -> (memref<f32> {devmem.scope = #devmem.scope<host>}) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c128 = arith.constant 128 : index
  %c4096 = arith.constant 4096 : index
  %one = arith.constant 1.5 : f32
  %two = arith.constant 2.5 : f32
  %n = devmem.bound %rows max 3
  %pool = devmem.pool.default %device naive : !devmem.pool<managed>
  %a = devmem.alloc %device scope(managed) from %pool (%n) : memref<?x3xf32>
  %b = devmem.alloc %device scope(host) : memref<3xf32>
  devmem.fill %a on %device scope(managed) with %one : memref<?x3xf32>
  devmem.fill %b on %device scope(host) with %two : memref<3xf32>
  %row = memref.subview %a[%c1, 0] [1, 3] [1, 1] : memref<?x3xf32> to memref<3xf32, strided<[1], offset: ?>>
  devmem.copy %b on %device scope(host) to %row on %device scope(managed)
      : memref<3xf32> to memref<3xf32, strided<[1], offset: ?>>
  affine.for %i = 0 to 3 {
    %value = memref.load %a[%i, %c2] : memref<?x3xf32>
    vector.print %value : f32
  }
  devmem.dealloc %device scope(managed) from %pool %row : memref<3xf32, strided<[1], offset: ?>>
  devmem.dealloc %device scope(host) %b : memref<3xf32>

  %wide = devmem.alloc %device scope(pinned) : memref<3xvector<32xf32>>
  %page = devmem.alloc %device scope(device) alignment 4096 : memref<3xvector<32xf32>>
  %anyWide = memref.cast %wide : memref<3xvector<32xf32>> to memref<*xvector<32xf32>>
  %anyPage = memref.cast %page : memref<3xvector<32xf32>> to memref<*xvector<32xf32>>
  func.call @misalignment(%anyWide, %c128) : (memref<*xvector<32xf32>>, index) -> ()
  func.call @misalignment(%anyPage, %c4096) : (memref<*xvector<32xf32>>, index) -> ()
  devmem.dealloc %device scope(pinned) %anyWide : memref<*xvector<32xf32>>
  devmem.dealloc %device scope(device) %anyPage : memref<*xvector<32xf32>>
  return %marked : memref<f32>
}

func.func @main() -> i32 {
  %zero = arith.constant 0 : i32
  %true = arith.constant true
  %false = arith.constant false
  %c3 = arith.constant 3 : index
  // CHECK:      {{^}}15{{$}}
  // CHECK-NEXT: {{^}}10{{$}}
  func.call @storage(%zero, %true) : (i32, i1) -> ()
  func.call @storage(%zero, %false) : (i32, i1) -> ()
  // CHECK-NEXT: 1.5
  // CHECK-NEXT: 2.5
  // CHECK-NEXT: 1.5
  // CHECK-NEXT: {{^}}0{{$}}
  // CHECK-NEXT: {{^}}0{{$}}
  %cell = memref.alloca() : memref<f32>
  %same = func.call @buffers(%zero, %c3, %cell) : (i32, index, memref<f32>) -> memref<f32>
  return %zero : i32
}
