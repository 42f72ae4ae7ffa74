cmake_minimum_required(VERSION 3.22)
project(Npu LANGUAGES CXX)

find_package(Devmem 0.1 REQUIRED)

list(APPEND CMAKE_MODULE_PATH ${LLVM_CMAKE_DIR} ${MLIR_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

# TableGen searches the folder's include path, for MLIR's .td files and devmem's.
get_target_property(includes Devmem::MLIR INTERFACE_INCLUDE_DIRECTORIES)
include_directories(SYSTEM ${includes} ${PROJECT_BINARY_DIR})

set(LLVM_TARGET_DEFINITIONS Npu.td)
mlir_tablegen(NpuDialect.h.inc -gen-dialect-decls)
mlir_tablegen(NpuDialect.cpp.inc -gen-dialect-defs)
mlir_tablegen(NpuTypes.h.inc -gen-typedef-decls)
mlir_tablegen(NpuTypes.cpp.inc -gen-typedef-defs)
mlir_tablegen(NpuOps.h.inc -gen-op-decls)
mlir_tablegen(NpuOps.cpp.inc -gen-op-defs)
add_public_tablegen_target(NpuIncGen)

add_executable(npu-opt Lowering.cpp MpiModels.cpp Npu.cpp npu-opt.cpp)
add_dependencies(npu-opt NpuIncGen)
# The dialect needs only Devmem::Interfaces. InitAll has devmem's passes, and AllOfMLIR upstream's.
target_link_libraries(npu-opt PRIVATE Devmem::Interfaces Devmem::InitAll Devmem::AllOfMLIR)
# Parses MLIR's headers once, which is most of the time to build.
set_target_properties(npu-opt PROPERTIES UNITY_BUILD ON)
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(npu-opt PRIVATE -fno-rtti)
endif()
