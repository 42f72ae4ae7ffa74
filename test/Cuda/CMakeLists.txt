add_devmem_unittest(CudaFailureTest SOURCES FailureTest.cpp LINK_LIBS DevmemJit FakeCuda)
target_compile_definitions(CudaFailureTest PRIVATE
  PROGRAM="${CMAKE_CURRENT_SOURCE_DIR}/Inputs/failing.mlir")
add_devmem_unittest(MgpuTest SOURCES MgpuTest.cpp LINK_LIBS DevmemMgpu FakeCuda)
