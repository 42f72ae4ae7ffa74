// RUN: devmem-opt %s --verify-diagnostics --convert-devmem-to-memref

func.func @f(%device: i32, %n: index) {
  // expected-error@+1 {{cannot be lowered to the memref dialect: it has no raw addresses}}
  %p = devmem.target_allocmem %device : i32, i8
  // expected-error@+1 {{it has no raw addresses}}
  %s = devmem.storage.wrap %p, %n : !devmem.storage<device>
  // expected-error@+1 {{it has no 'zero_fill'}}
  %pool = devmem.pool.create %device caching zero_fill : !devmem.pool<device>
  // expected-error@+1 {{it keeps no statistics}}
  %used = devmem.pool.stat %pool, used : !devmem.pool<device>
  return
}
