module attributes {memory.base_taken} {
  memref.global "private" @in_section : memref<64xi8> = uninitialized {alignment = 16 : i64, memory.section = ".sram"}
  memref.global "private" @at_address : memref<64xi8, 1> = uninitialized {alignment = 16 : i64, memory.address = 8192 : i64}
}
