// Less common forms of the gpu dialect's memory ops.
// expect: 1 2  5  6  8  12
!half = memref<4xi32, strided<[1], offset: 4>>
!global = memref<4xi32, #gpu.address_space<global>>

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @double(%data: memref<4xi32>) kernel {
      %i = gpu.thread_id x
      %x = memref.load %data[%i] : memref<4xi32>
      %y = arith.addi %x, %x : i32
      memref.store %y, %data[%i] : memref<4xi32>
      gpu.return
    }
  }

  func.func private @printLast(%host: memref<4xi32>) {
    %c3 = arith.constant 3 : index
    %last = memref.load %host[%c3] : memref<4xi32>
    vector.print %last : i32
    return
  }

  // Upstream drops the offset, and copies to element 0.
  func.func private @offset(%host: memref<4xi32>) {
    %k1 = arith.constant 1 : i32
    %k2 = arith.constant 2 : i32
    %whole = gpu.alloc () : memref<8xi32>
    %low = memref.subview %whole[0] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1]>>
    %high = memref.subview %whole[4] [4] [1] : memref<8xi32> to !half
    gpu.memset %whole, %k1 : memref<8xi32>, i32
    gpu.memset %host, %k2 : memref<4xi32>, i32
    gpu.memcpy %high, %host : !half, memref<4xi32>
    gpu.memcpy %host, %low : memref<4xi32>, memref<4xi32, strided<[1]>>
    call @printLast(%host) : (memref<4xi32>) -> ()
    gpu.memcpy %host, %high : memref<4xi32>, !half
    call @printLast(%host) : (memref<4xi32>) -> ()
    gpu.dealloc %whole : memref<8xi32>
    return
  }

  // Upstream's deallocation pipeline frees a gpu.alloc like this.
  func.func private @shared() {
    %k5 = arith.constant 5 : i32
    %shared = gpu.alloc host_shared () : memref<4xi32>
    gpu.memset %shared, %k5 : memref<4xi32>, i32
    call @printLast(%shared) : (memref<4xi32>) -> ()
    memref.dealloc %shared : memref<4xi32>
    return
  }

  func.func private @globalSpace(%host: memref<4xi32>) {
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %k6 = arith.constant 6 : i32
    %a = gpu.alloc () : !global
    %b = gpu.alloc () : !global
    gpu.memset %a, %k6 : !global, i32
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
        threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
      %x = memref.load %a[%tx] : !global
      memref.store %x, %b[%tx] : !global
      gpu.terminator
    }
    gpu.memcpy %host, %b : memref<4xi32>, !global
    call @printLast(%host) : (memref<4xi32>) -> ()
    gpu.dealloc %a : !global
    gpu.dealloc %b : !global
    return
  }

  func.func private @ownStream(%host: memref<4xi32>) {
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %k4 = arith.constant 4 : i32
    %device = arith.constant 0 : i32
    %stream = devmem.stream.create %device
    %data = gpu.alloc () : memref<4xi32>
    devmem.fill %data on %device scope(device) with %k4 stream(%stream) : memref<4xi32>
    gpu.launch_func <%stream : !devmem.stream> @kernels::@double
        blocks in (%c1, %c1, %c1) threads in (%c4, %c1, %c1) args(%data : memref<4xi32>)
    devmem.copy %data on %device scope(device) to %host on %device scope(host) stream(%stream)
        : memref<4xi32> to memref<4xi32>
    devmem.stream.synchronize %stream
    devmem.stream.destroy %stream
    gpu.dealloc %data : memref<4xi32>
    call @printLast(%host) : (memref<4xi32>) -> ()
    return
  }

  // Its caller is outside for all that is known, so it keeps upstream's allocator.
  func.func @create() -> memref<4xi32> {
    %k12 = arith.constant 12 : i32
    %data = gpu.alloc () : memref<4xi32>
    gpu.memset %data, %k12 : memref<4xi32>, i32
    return %data : memref<4xi32>
  }

  func.func @main() {
    %host = memref.alloc() : memref<4xi32>
    call @offset(%host) : (memref<4xi32>) -> ()
    call @shared() : () -> ()
    call @globalSpace(%host) : (memref<4xi32>) -> ()
    call @ownStream(%host) : (memref<4xi32>) -> ()
    %data = call @create() : () -> memref<4xi32>
    gpu.memcpy %host, %data : memref<4xi32>, memref<4xi32>
    gpu.dealloc %data : memref<4xi32>
    call @printLast(%host) : (memref<4xi32>) -> ()
    memref.dealloc %host : memref<4xi32>
    return
  }
}
