memref.global "private" constant @weights : memref<8xf32> = dense<1.0>

func.func @queue(%device: i32, %pool: !devmem.pool<device>) {
  %weights = memref.get_global @weights : memref<8xf32>
  %stream = devmem.queue.stream %device
  %copy = devmem.constant.acquire %weights from %pool : memref<8xf32>, !devmem.pool<device>
  devmem.queue.wait
  devmem.constant.release %copy : memref<8xf32>
  devmem.queue.leave
  return
}
