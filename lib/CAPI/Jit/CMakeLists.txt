# Only the C API is exported, so the library can share a process with another MLIR.
add_library(DevmemJitCAPI SHARED Jit.cpp)
target_link_libraries(DevmemJitCAPI PUBLIC DevmemRuntime PRIVATE DevmemJit)
target_compile_options(DevmemJitCAPI PRIVATE $<$<NOT:$<BOOL:${LLVM_ENABLE_RTTI}>>:-fno-rtti>)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
# Results may outlive a dlclose, and their deleters are in the library.
target_link_options(DevmemJitCAPI PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
set_target_properties(DevmemJitCAPI PROPERTIES OUTPUT_NAME devmem_jit LINK_DEPENDS ${exports})
devmem_export(DevmemJitCAPI LOADS_LLVM)

if(DEVMEM_SELF_CONTAINED)
  # MLIR's GPU targets start back ends that devmem has no use for. With these empty functions
  # in their place, the linker leaves them out.
  set(unused ${LLVM_TARGETS_TO_BUILD})
  list(REMOVE_ITEM unused ${LLVM_NATIVE_ARCH} NVPTX)
  set(stubs "")
  foreach(part AsmParser AsmPrinter Target TargetInfo TargetMC)
    list(TRANSFORM unused REPLACE ".+" "void LLVMInitialize\\0${part}(void) {}\n" OUTPUT_VARIABLE some)
    string(APPEND stubs ${some})
  endforeach()
  file(CONFIGURE OUTPUT UnusedBackEnds.c CONTENT "${stubs}")
  target_sources(DevmemJitCAPI PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/UnusedBackEnds.c)
endif()
