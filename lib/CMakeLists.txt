add_subdirectory(Packing)
add_subdirectory(Runtime)

if(DEVMEM_ENABLE_MLIR)
  add_subdirectory(Conversion)
  add_subdirectory(Dialect)
  add_subdirectory(InitAll)
  add_subdirectory(Jit)
endif()
