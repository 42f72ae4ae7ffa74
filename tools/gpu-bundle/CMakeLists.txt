add_executable(cuda-bench CudaBench.cpp)
target_link_libraries(cuda-bench PRIVATE DevmemRuntime DevmemCudaDriver)

add_executable(cuda-jit-check JitCheck.cpp)
target_include_directories(cuda-jit-check PRIVATE ${PROJECT_SOURCE_DIR}/lib/Runtime)
target_include_directories(cuda-jit-check SYSTEM PRIVATE ${DEVMEM_DLPACK_INCLUDE_DIR})
# The fake has the driver's name and symbols, so it serves as a link stub.
target_link_libraries(cuda-jit-check PRIVATE DevmemJitCAPI FakeCuda ${CMAKE_DL_LIBS})

add_library(CountingCuda SHARED CountingDriver.cpp)
target_include_directories(CountingCuda PRIVATE
  ${PROJECT_SOURCE_DIR}/lib/Runtime ${PROJECT_SOURCE_DIR}/test/fake-cuda)
target_link_libraries(CountingCuda PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(CountingCuda PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/counting)
