// What every back end must do with raw ops, streams, pools and buffers, on two
// devices. Tests put each kind of pool in place of `caching`.

!pool = !devmem.pool<device>
!storage = !devmem.storage<device>
!words = memref<?xi32>

func.func private @check(%holds: i1) {
  devmem.require %holds, "a check of the conformance suite failed"
  return
}

// The sum of a device buffer, read through the host.
func.func private @sum(%device: i32, %buffer: !words) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %n = memref.dim %buffer, %c0 : !words
  %host = devmem.alloc %device scope(host) (%n) : !words
  devmem.copy %buffer on %device scope(device) to %host on %device scope(host) : !words to !words
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%partial = %zero) -> i32 {
    %word = memref.load %host[%i] : !words
    %next = arith.addi %partial, %word : i32
    scf.yield %next : i32
  }
  devmem.dealloc %device scope(host) %host : !words
  return %sum : i32
}

func.func private @printWords(%device: i32, %address: i64, %n: index) {
  %c0 = arith.constant 0 : index
  %bytes = devmem.size %n scale 4
  %storage = devmem.storage.wrap %address, %bytes : !storage
  %view = devmem.storage.view %storage[%c0] (%n) : !storage -> !words
  %sum = func.call @sum(%device, %view) : (i32, !words) -> i32
  vector.print %sum : i32
  return
}

func.func private @raw(%device: i32, %other: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c1000 = arith.constant 1000 : index
  %c4000 = arith.constant 4000 : index
  %byte = arith.constant 1 : i8
  %half = arith.constant 2 : i16
  %word = arith.constant 3 : i32
  %a = devmem.target_allocmem %device : i32, i32, %c1000 : index
  %b = devmem.target_allocmem %other : i32, i32, %c1000 : index
  devmem.target_memset %a on %device with %byte, %c4 : i8
  func.call @printWords(%device, %a, %c1) : (i32, i64, index) -> ()
  devmem.target_memset %a on %device with %half, %c2 : i16
  func.call @printWords(%device, %a, %c1) : (i32, i64, index) -> ()
  devmem.target_memset %a on %device with %word, %c1000 : i32
  devmem.target_memcpy %a on %device to %b on %other, %c4000
  devmem.target_freemem %device, %a : i32, i64
  func.call @printWords(%other, %b, %c1000) : (i32, i64, index) -> ()
  devmem.target_freemem %other, %b : i32, i64

  // Nothing, too much, and a missing device.
  %huge = arith.constant 0x1000000000000000 : index
  %missing = arith.constant 77 : i32
  %empty = devmem.target_allocmem %device : i32, i8, %c0 : index
  %full = devmem.target_allocmem %device may_fail : i32, i8, %huge : index
  %nowhere = devmem.target_allocmem %missing may_fail : i32, i8
  devmem.target_memset %empty on %device with %word, %c0 : i32
  devmem.target_memcpy %empty on %device to %empty on %device, %c0
  %either = arith.ori %empty, %full : i64
  %any = arith.ori %either, %nowhere : i64
  vector.print %any : i64
  devmem.target_freemem %device, %empty : i32, i64
  devmem.target_freemem %device, %full : i32, i64
  devmem.target_freemem %missing, %nowhere : i32, i64
  return
}

// The host touches all but device memory.
func.func private @scopes(%device: i32) {
  %c9 = arith.constant 9 : index
  %five = arith.constant 5 : i16
  %six = arith.constant 6 : i16
  %managed = devmem.alloc %device scope(managed) : memref<11xi16>
  %pinned = devmem.alloc %device scope(pinned) : memref<11xi16>
  %host = devmem.alloc %device scope(host) : memref<11xi16>
  devmem.fill %managed on %device scope(managed) with %five : memref<11xi16>
  devmem.copy %managed on %device scope(managed) to %pinned on %device scope(pinned)
      : memref<11xi16> to memref<11xi16>
  devmem.fill %host on %device scope(host) with %six : memref<11xi16>
  devmem.copy %host on %device scope(host) to %managed on %device scope(managed)
      : memref<11xi16> to memref<11xi16>
  %x = memref.load %pinned[%c9] : memref<11xi16>
  %y = memref.load %managed[%c9] : memref<11xi16>
  %product = arith.muli %x, %y : i16
  %wide = arith.extsi %product : i16 to i32
  vector.print %wide : i32
  devmem.dealloc %device scope(managed) %managed : memref<11xi16>
  devmem.dealloc %device scope(pinned) %pinned : memref<11xi16>
  devmem.dealloc %device scope(host) %host : memref<11xi16>
  return
}

func.func private @pools(%device: i32) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c4096 = arith.constant 4096 : index
  %seven = arith.constant 7 : i32
  %pool = devmem.pool.create %device caching zero_fill : !pool
  %first = devmem.storage.alloc %pool, %c4096 : !pool -> !storage
  %used = devmem.pool.stat %pool, used : !pool
  vector.print %used : index
  %dirty = devmem.storage.view %first[%c64] (%c64) : !storage -> !words
  devmem.fill %dirty on %device scope(device) with %seven : !words
  %dirtySum = func.call @sum(%device, %dirty) : (i32, !words) -> i32
  vector.print %dirtySum : i32
  devmem.storage.free %pool, %first : !pool, !storage

  // Reused memory is zero too, and a trim leaves live memory alone.
  %second = devmem.storage.alloc %pool, %c4096 alignment 4096 : !pool -> !storage
  devmem.pool.trim_to %pool, %c0 : !pool
  %clean = devmem.storage.view %second[%c64] (%c64) : !storage -> !words
  %cleanSum = func.call @sum(%device, %clean) : (i32, !words) -> i32
  vector.print %cleanSum : i32
  %address = devmem.storage.address %second : !storage
  %page = arith.constant 4096 : i64
  %misalignment = arith.remui %address, %page : i64
  vector.print %misalignment : i64
  devmem.storage.free %pool, %second : !pool, !storage

  %peak = devmem.pool.stat %pool, peak_used : !pool
  %hadPeak = arith.cmpi uge, %peak, %c4096 : index
  func.call @check(%hadPeak) : (i1) -> ()
  devmem.pool.trim_to %pool, %c0 : !pool
  devmem.pool.reset_peaks %pool : !pool
  %reserved = devmem.pool.stat %pool, reserved : !pool
  %newPeak = devmem.pool.stat %pool, peak_used : !pool
  %left = arith.addi %reserved, %newPeak : index
  vector.print %left : index

  // Memory outlives its pool.
  %last = devmem.alloc %device scope(device) from %pool (%c64) : !words
  devmem.pool.destroy %pool : !pool
  devmem.fill %last on %device scope(device) with %seven : !words
  %lastSum = func.call @sum(%device, %last) : (i32, !words) -> i32
  vector.print %lastSum : i32
  devmem.dealloc %device scope(device) from %pool %last : !words
  return
}

// Each round frees behind unfinished work, and the other stream then allocates.
func.func private @streams(%device: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %n = arith.constant 1000 : index
  %pool = devmem.pool.default %device caching : !pool
  %first = devmem.stream.create %device
  %second = devmem.stream.create %device
  %results = devmem.alloc %device scope(device) : memref<4x1000xi32>
  scf.for %i = %c0 to %c4 step %c1 iter_args(%now = %first, %next = %second)
      -> (!devmem.stream, !devmem.stream) {
    %value = arith.index_cast %i : index to i32
    %temporary = devmem.alloc %device scope(device) from %pool stream(%now) (%n) : !words
    devmem.fill %temporary on %device scope(device) with %value stream(%now) : !words
    %row = memref.subview %results[%i, 0] [1, 1000] [1, 1]
        : memref<4x1000xi32> to memref<1000xi32, strided<[1], offset: ?>>
    devmem.copy %temporary on %device scope(device) to %row on %device scope(device) stream(%now)
        : !words to memref<1000xi32, strided<[1], offset: ?>>
    devmem.dealloc %device scope(device) from %pool stream(%now) %temporary : !words
    scf.yield %next, %now : !devmem.stream, !devmem.stream
  }
  devmem.stream.wait %first for %second
  devmem.stream.destroy %second
  devmem.stream.synchronize %first
  %flat = memref.collapse_shape %results [[0, 1]] : memref<4x1000xi32> into memref<4000xi32>
  %all = memref.cast %flat : memref<4000xi32> to !words
  %sum = func.call @sum(%device, %all) : (i32, !words) -> i32
  vector.print %sum : i32

  // A vendor's free is ordered on its stream too.
  %one = arith.constant 1 : i32
  devmem.fill %all on %device scope(device) with %one stream(%first) : !words
  devmem.dealloc %device scope(device) stream(%first) %results : memref<4x1000xi32>
  devmem.stream.destroy %first
  devmem.pool.trim_to %pool, %c0 : !pool
  return
}

// Blocks this large are mapped on their own device only.
func.func private @peers(%device: i32, %other: i32) {
  %c0 = arith.constant 0 : index
  %n = arith.constant 70000 : index
  %two = arith.constant 2 : i32
  %here = devmem.pool.default %device caching : !pool
  %there = devmem.pool.default %other caching : !pool
  %a = devmem.alloc %device scope(device) from %here (%n) : !words
  %b = devmem.alloc %other scope(device) from %there (%n) : !words
  %pinned = devmem.alloc %device scope(pinned) (%n) : !words
  devmem.fill %a on %device scope(device) with %two : !words
  devmem.copy %a on %device scope(device) to %b on %other scope(device) : !words to !words
  devmem.copy %b on %other scope(device) to %pinned on %device scope(pinned) : !words to !words
  %word = memref.load %pinned[%c0] : !words
  vector.print %word : i32
  devmem.dealloc %device scope(device) from %here %a : !words
  devmem.dealloc %other scope(device) from %there %b : !words
  devmem.dealloc %device scope(pinned) %pinned : !words
  devmem.pool.trim_to %here, %c0 : !pool
  devmem.pool.trim_to %there, %c0 : !pool
  return
}

func.func private @all(%device: i32, %other: i32) {
  func.call @raw(%device, %other) : (i32, i32) -> ()
  func.call @scopes(%device) : (i32) -> ()
  func.call @pools(%device) : (i32) -> ()
  func.call @streams(%device) : (i32) -> ()
  func.call @peers(%device, %other) : (i32, i32) -> ()
  return
}

func.func @main() {
  %first = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %count = devmem.device_count
  %hasTwo = arith.cmpi sgt, %count, %one : i32
  %second = arith.select %hasTwo, %one, %first : i32
  func.call @all(%first, %second) : (i32, i32) -> ()
  func.call @all(%second, %first) : (i32, i32) -> ()
  return
}

// expect: 16843009 131074 3000 0  30  4096 448 0 0 0 448  6000  2
// expect: 16843009 131074 3000 0  30  4096 448 0 0 0 448  6000  2
