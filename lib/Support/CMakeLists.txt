# An MLIR of this build has devmem's compiler.
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT mlir_is_imported)
  return()
endif()

if(NOT DEFINED DEVMEM_MLIR_IS_FROM_CLANG)
  get_target_property(library MLIRIR LOCATION)
  file(STRINGS ${library} names REGEX "OpTrait::[A-Za-z]+<Empty>" LIMIT_COUNT 1)
  string(COMPARE NOTEQUAL "${names}" "" found)
  set(DEVMEM_MLIR_IS_FROM_CLANG ${found} CACHE INTERNAL "")
endif()

# Also when devmem has MLIR's compiler, since the other may build the program that links it.
set(symbol _ZN4mlir6detail22FallbackTypeIDResolver22registerImplicitTypeIDEN4llvm9StringRefE)
add_library(DevmemSupport STATIC TraitNames.cpp)
target_include_directories(DevmemSupport SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
target_compile_definitions(DevmemSupport PRIVATE DEVMEM_REGISTER_TYPE_ID="${symbol}"
  DEVMEM_MLIR_IS_FROM_CLANG=$<BOOL:${DEVMEM_MLIR_IS_FROM_CLANG}>)
target_link_libraries(DevmemSupport PRIVATE ${DEVMEM_MLIR_LIBRARIES})
target_link_options(DevmemSupport INTERFACE LINKER:--wrap=${symbol})
devmem_export(DevmemSupport MLIR)
target_link_libraries(DevmemMLIR INTERFACE DevmemSupport)
