add_subdirectory(devmem-plan)

if(DEVMEM_ENABLE_MLIR)
  add_subdirectory(devmem-opt)
  add_subdirectory(devmem-run)
endif()

if(DEVMEM_BUILD_TESTS AND DEVMEM_ENABLE_MLIR)
  add_subdirectory(gpu-bundle)
endif()
if(DEVMEM_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
