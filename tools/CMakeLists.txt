
if(DEVMEM_ENABLE_MLIR)
  add_subdirectory(devmem-opt)
endif()
