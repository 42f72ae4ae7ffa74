// Every op, type and enum value of version 1, with and without its optional parts.

func.func @raw(%device: i32, %wide: i64, %n: index, %byte: i8, %stream: !devmem.stream) {
  %count = devmem.device_count
  %host = devmem.host_device
  %p = devmem.target_allocmem %device : i32, i64
  %q = devmem.target_allocmem %wide scope(managed) stream(%stream) may_fail
      : i64, vector<4xf32>, %n, %byte : index, i8
  devmem.target_memcpy %p on %device to %q on %host, %n
  devmem.target_memcpy %p on %device scope(host) to %q on %host scope(pinned), %n stream(%stream)
  devmem.target_memset %p on %device with %count, %n : i32
  devmem.target_memset %q on %device scope(managed) with %byte, %n stream(%stream) : i8
  devmem.target_freemem %device, %p : i32, i64
  devmem.target_freemem %wide, %q scope(managed) stream(%stream) : i64, i64
  return
}

func.func @streams(%device: i32, %handle: i64) {
  %stream = devmem.stream.create %device
  %other = devmem.stream.from_handle %handle
  %mine = devmem.stream.to_handle %stream
  devmem.stream.wait %stream for %other
  devmem.stream.synchronize %stream
  devmem.stream.destroy %stream
  return
}

func.func @pools(%device: i32, %a: index, %b: index, %c: index, %d: index) {
  %naive = devmem.pool.create %device naive : !devmem.pool<pinned>
  %pool = devmem.pool.create %device caching limit %a max_allocation %b initial %c
      release_threshold %d zero_fill : !devmem.pool<host>
  %native = devmem.pool.create %device : !devmem.pool<device, native>
  %shared = devmem.pool.default %device caching : !devmem.pool<managed>
  %driver = devmem.pool.default %device : !devmem.pool<device, native>
  %0 = devmem.pool.stat %pool, used : !devmem.pool<host>
  %1 = devmem.pool.stat %pool, reserved : !devmem.pool<host>
  %2 = devmem.pool.stat %pool, peak_used : !devmem.pool<host>
  %3 = devmem.pool.stat %pool, peak_reserved : !devmem.pool<host>
  %4 = devmem.pool.stat %pool, largest_free : !devmem.pool<host>
  %5 = devmem.pool.stat %pool, allocations : !devmem.pool<host>
  %6 = devmem.pool.stat %pool, frees : !devmem.pool<host>
  %7 = devmem.pool.stat %pool, vendor_allocations : !devmem.pool<host>
  %8 = devmem.pool.stat %pool, vendor_frees : !devmem.pool<host>
  devmem.pool.reset_peaks %pool : !devmem.pool<host>
  devmem.pool.trim_to %pool, %a : !devmem.pool<host>
  devmem.pool.destroy %pool : !devmem.pool<host>
  return
}

func.func @storage(%pool: !devmem.pool<device>, %bytes: index, %n: index, %stream: !devmem.stream) {
  %s = devmem.storage.alloc %pool, %bytes : !devmem.pool<device> -> !devmem.storage<device>
  %t = devmem.storage.alloc %pool, %bytes stream(%stream) alignment 512
      : !devmem.pool<device> -> !devmem.storage<device>
  %static = devmem.storage.view %s[%n] : !devmem.storage<device> -> memref<4xf32>
  %dynamic = devmem.storage.view %t[%bytes] (%n) : !devmem.storage<device> -> memref<?x4xf32, 1>
  %address = devmem.storage.address %s : !devmem.storage<device>
  %borrowed = devmem.storage.wrap %address, %bytes : !devmem.storage<managed>
  devmem.storage.free %pool, %s : !devmem.pool<device>, !devmem.storage<device>
  devmem.storage.free %pool, %t stream(%stream) : !devmem.pool<device>, !devmem.storage<device>
  return
}

func.func @buffers(%device: i32, %n: index, %value: f32, %pool: !devmem.pool<device>,
                   %native: !devmem.pool<device, native>, %stream: !devmem.stream) {
  %a = devmem.alloc %device scope(host) : memref<8xf32>
  %b = devmem.alloc %device scope(device) from %pool stream(%stream) (%n) alignment 256 : memref<?xf32>
  %c = devmem.alloc %device scope(device) from native %native inferred : memref<8xf32>
  devmem.fill %a on %device scope(host) with %value : memref<8xf32>
  devmem.fill %b on %device scope(device) with %value stream(%stream) : memref<?xf32>
  devmem.copy %a on %device scope(host) to %c on %device scope(device) : memref<8xf32> to memref<8xf32>
  devmem.copy %c on %device scope(device) to %a on %device scope(host) stream(%stream)
      : memref<8xf32> to memref<8xf32>
  devmem.dealloc %device scope(host) %a : memref<8xf32>
  devmem.dealloc %device scope(device) from %pool stream(%stream) %b : memref<?xf32>
  return
}

func.func @checks(%rows: index, %cols: index, %fits: i1) {
  %bytes = devmem.size %rows, %cols scale 4
  %few = devmem.bound %rows max 128
  %small = devmem.bound %bytes max 4096 limit "max-buffer-bytes" detail "in @checks"
  devmem.require %fits, "it does not fit"
  return
}

func.func private @marks(memref<4xf32> {devmem.scope = #devmem.scope<pinned>})
    -> (memref<4xf32> {devmem.scope = #devmem.scope<device>})
