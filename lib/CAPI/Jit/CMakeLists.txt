# Only the C API is exported, so the library can share a process with another MLIR.
add_library(DevmemJitCAPI SHARED Jit.cpp)
target_link_libraries(DevmemJitCAPI PUBLIC DevmemRuntime PRIVATE DevmemJit)
target_compile_options(DevmemJitCAPI PRIVATE $<$<NOT:$<BOOL:${LLVM_ENABLE_RTTI}>>:-fno-rtti>)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
# Results may outlive a dlclose, and their deleters are in the library.
target_link_options(DevmemJitCAPI PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
set_target_properties(DevmemJitCAPI PROPERTIES OUTPUT_NAME devmem_jit LINK_DEPENDS ${exports})
devmem_export(DevmemJitCAPI LOADS_LLVM)
