
if(DEVMEM_ENABLE_MLIR)
  add_subdirectory(devmem-opt)
  add_subdirectory(devmem-run)
endif()
