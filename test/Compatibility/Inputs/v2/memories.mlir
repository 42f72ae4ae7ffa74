module attributes {devmem.memories = [
  {space = 0, capacity = 1048576},
  {space = 1, capacity = "64KiB", alignment = 16, base = 0x20000000},
  {space = 2, capacity = 4096, section = ".sram"},
  {space = #gpu.address_space<workgroup>, capacity = "48KiB"},
  {space = "device", capacity = "1GiB"}]} {
  func.func @tile() -> memref<8xf32, 1> {
    %tile = memref.alloc() : memref<8xf32, 1>
    return %tile : memref<8xf32, 1>
  }
}
