add_executable(cuda-bench CudaBench.cpp)
target_link_libraries(cuda-bench PRIVATE DevmemRuntime DevmemCudaDriver)
