// Needs no devmem library. It declares OpenMP's routines in its own ways.

func.func private @omp_get_num_devices() -> i32
llvm.func @omp_target_free(i64, i32)

func.func private @fills(%device: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c5001 = arith.constant 5001 : index
  %count = arith.constant 10001 : index
  %bytes = arith.constant 40004 : index
  %byte = arith.constant 0x7f : i8
  %half = arith.constant -2 : i16
  %word = arith.constant 0x01020304 : i32
  %stream = devmem.stream.create %device
  %p = devmem.target_allocmem %device stream(%stream) : i32, i32, %count : index
  %q = devmem.target_allocmem %device scope(managed) : i32, i32, %count : index
  %r = devmem.target_allocmem %device scope(pinned) : i32, i32, %count : index
  devmem.target_memset %p on %device with %word, %count stream(%stream) : i32
  devmem.target_memset %p on %device with %half, %c5001 : i16
  devmem.target_memset %p on %device with %byte, %c3 : i8
  devmem.target_memset %p on %device with %byte, %c0 : i8
  devmem.target_memcpy %p on %device to %q on %device scope(managed), %bytes
  devmem.target_memcpy %q on %device scope(managed) to %r on %device scope(pinned), %bytes stream(%stream)
  devmem.stream.synchronize %stream

  // Prints each word that differs from the one before it.
  %storage = devmem.storage.wrap %r, %bytes : !devmem.storage<pinned>
  %words = devmem.storage.view %storage[%c0] (%count) : !devmem.storage<pinned> -> memref<?xi32>
  %last = scf.for %i = %c0 to %count step %c1 iter_args(%previous = %word) -> i32 {
    %value = memref.load %words[%i] : memref<?xi32>
    %differs = arith.cmpi ne, %value, %previous : i32
    scf.if %differs {
      vector.print %i : index punctuation <no_punctuation>
      vector.print punctuation <comma>
      vector.print %value : i32
    }
    scf.yield %value : i32
  }
  devmem.target_freemem %device, %p stream(%stream) : i32, i64
  devmem.target_freemem %device, %q scope(managed) : i32, i64
  devmem.target_freemem %device, %r scope(pinned) : i32, i64
  devmem.stream.destroy %stream
  return
}

func.func private @try(%device: i32, %count: i64) {
  %null = arith.constant 0 : i64
  %p = devmem.target_allocmem %device may_fail : i32, f32, %count : i64
  %given = arith.cmpi ne, %p, %null : i64
  vector.print %given : i1
  devmem.target_freemem %device, %p : i32, i64
  return
}

// Under AddressSanitizer, this shows that the last element is in bounds.
func.func private @last_element(%device: i32, %n: index, %m: index) {
  %c1 = arith.constant 1 : index
  %value = arith.constant 7 : i24
  %b = devmem.alloc %device scope(host) (%n, %m) : memref<?x?xi24>
  %i = arith.subi %n, %c1 : index
  %j = arith.subi %m, %c1 : index
  memref.store %value, %b[%i, %j] : memref<?x?xi24>
  %loaded = memref.load %b[%i, %j] : memref<?x?xi24>
  vector.print %loaded : i24
  devmem.dealloc %device scope(host) %b : memref<?x?xi24>
  return
}

// The target's stride for an i65 is not that of LLVM's default layout.
func.func private @odd_stride(%device: i32) {
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0 : i65
  %value = arith.constant 65 : i65
  %a = devmem.alloc %device scope(host) : memref<4xi65>
  %b = devmem.alloc %device scope(host) : memref<4xi65>
  memref.store %value, %a[%c3] : memref<4xi65>
  memref.store %zero, %b[%c3] : memref<4xi65>
  devmem.copy %a on %device scope(host) to %b on %device scope(host) : memref<4xi65> to memref<4xi65>
  %loaded = memref.load %b[%c3] : memref<4xi65>
  %narrow = arith.trunci %loaded : i65 to i64
  vector.print %narrow : i64
  devmem.dealloc %device scope(host) %a : memref<4xi65>
  devmem.dealloc %device scope(host) %b : memref<4xi65>
  return
}

func.func @main() -> i32 {
  %zero = arith.constant 0 : i32
  %minusOne = arith.constant -1 : i32
  %missing = arith.constant 1000 : i32
  %count = devmem.device_count
  %host = devmem.host_device
  %vendorCount = func.call @omp_get_num_devices() : () -> i32
  // DEVICES: {{^[1-9][0-9]*$}}
  // HOST: {{^0$}}
  vector.print %count : i32

  // CHECK-COUNT-3: 0, -8421505{{[[:space:]]}}1, -65538{{[[:space:]]}}2500, 16973822{{[[:space:]]}}2501, 16909060{{$}}
  func.call @fills(%zero) : (i32) -> ()
  func.call @fills(%minusOne) : (i32) -> ()
  func.call @fills(%host) : (i32) -> ()

  %none = arith.constant 0 : i64
  %some = arith.constant 4 : i64
  %negative = arith.constant -1 : i64
  %huge = arith.constant 0x400000000000000 : i64
  %wrapping = arith.constant 0x4000000000000001 : i64
  // CHECK-NEXT: {{^1$}}
  // CHECK-COUNT-5: {{^0$}}
  func.call @try(%vendorCount, %some) : (i32, i64) -> ()
  func.call @try(%zero, %none) : (i32, i64) -> ()
  func.call @try(%zero, %negative) : (i32, i64) -> ()
  func.call @try(%zero, %huge) : (i32, i64) -> ()
  func.call @try(%zero, %wrapping) : (i32, i64) -> ()
  func.call @try(%missing, %some) : (i32, i64) -> ()

  // CHECK-NEXT: {{^7$}}
  %n = arith.constant 37 : index
  %m = arith.constant 91 : index
  func.call @last_element(%missing, %n, %m) : (i32, index, index) -> ()
  // CHECK-NEXT: {{^65$}}
  func.call @odd_stride(%zero) : (i32) -> ()
  return %zero : i32
}
