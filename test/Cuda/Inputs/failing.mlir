// Makes every kind of driver call, most of them while other work is pending.
!buffer = memref<64xi32>
!pool = !devmem.pool<device, native>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %k3 = arith.constant 3 : i32
  %device = arith.constant 1 : i32
  %pool = devmem.pool.create %device zero_fill : !pool
  %zeros = devmem.alloc %device scope(device) from native %pool : !buffer
  %pinned = devmem.target_allocmem %device scope(pinned) : i32, i64
  %host = memref.alloc() : !buffer
  %shared = gpu.alloc host_shared () : !buffer

  %s0 = gpu.wait async
  %a, %s1 = gpu.alloc async [%s0] () : !buffer
  %s2 = gpu.memset async [%s1] %a, %k3 : !buffer, i32
  %s3 = gpu.memcpy async [%s2] %host, %a : !buffer, !buffer
  %t0 = gpu.wait async [%s2]
  %t1 = gpu.launch async [%t0] blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %x = memref.load %a[%tx] : !buffer
    memref.store %x, %shared[%tx] : !buffer
    gpu.terminator
  }
  %t2 = gpu.dealloc async [%t1, %s3] %a : !buffer
  gpu.wait [%t2]
  linalg.add ins(%shared, %shared : !buffer, !buffer) outs(%shared : !buffer)
  %six = memref.load %shared[%c1] : !buffer
  vector.print %six : i32
  gpu.memcpy %host, %zeros : !buffer, !buffer
  %zero = memref.load %host[%c1] : !buffer
  vector.print %zero : i32

  gpu.dealloc %shared : !buffer
  devmem.target_memset %pinned on %device scope(pinned) with %k3, %c1 : i32
  devmem.target_freemem %device, %pinned scope(pinned) : i32, i64
  devmem.dealloc %device scope(device) from native %pool %zeros : !buffer
  devmem.pool.trim_to %pool, %c0 : !pool
  devmem.pool.destroy %pool : !pool
  return
}
