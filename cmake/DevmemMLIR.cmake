# Finds MLIR, and defines how devmem's MLIR libraries and tools are built.

find_package(MLIR CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT MLIR_FOUND OR NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "devmem needs MLIR 22. Set MLIR_DIR to the folder that holds its "
    "MLIRConfig.cmake, or set DEVMEM_ENABLE_MLIR=OFF to build only the runtime and the packer.")
endif()

list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

option(DEVMEM_ENABLE_ASSERTIONS "Keep assertions in devmem's passes" ${DEVMEM_BUILD_TESTS})

# What every source file that includes MLIR is compiled with.
add_library(DevmemMLIR INTERFACE)
target_include_directories(DevmemMLIR SYSTEM INTERFACE
  $<BUILD_INTERFACE:${LLVM_INCLUDE_DIRS}> $<BUILD_INTERFACE:${MLIR_INCLUDE_DIRS}>)
target_include_directories(DevmemMLIR INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
# Always the shared libraries: a second, static copy of MLIR has its own type IDs.
target_link_libraries(DevmemMLIR INTERFACE MLIR LLVM)
target_compile_features(DevmemMLIR INTERFACE cxx_std_17)
devmem_export(DevmemMLIR MLIR)

function(_devmem_use_mlir target)
  target_link_libraries(${target} PUBLIC DevmemMLIR)
  target_compile_options(${target} PRIVATE
    $<$<NOT:$<BOOL:${LLVM_ENABLE_RTTI}>>:-fno-rtti> -fno-exceptions
    -fvisibility-inlines-hidden $<$<BOOL:${DEVMEM_ENABLE_ASSERTIONS}>:-UNDEBUG>)
endfunction()

# Parsing MLIR's headers is most of the cost of a source file.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(DevmemPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
_devmem_use_mlir(DevmemPrecompiled)
target_precompile_headers(DevmemPrecompiled PRIVATE
  <mlir/Conversion/LLVMCommon/Pattern.h>
  <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/GPU/IR/GPUDialect.h>
  <mlir/Dialect/LLVMIR/LLVMDialect.h>
  <mlir/Dialect/Linalg/IR/Linalg.h>
  <mlir/Dialect/MemRef/IR/MemRef.h>
  <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/Pass/PassManager.h>
  <mlir/Transforms/DialectConversion.h>)

# add_devmem_library(NAME SOURCES ... LINK_LIBS ...): a static library on MLIR.
# Those under lib/ are exported.
function(add_devmem_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK_LIBS" ${ARGN})
  add_library(${name} STATIC ${ARG_SOURCES})
  _devmem_use_mlir(${name})
  target_link_libraries(${name} PUBLIC ${ARG_LINK_LIBS})
  target_precompile_headers(${name} REUSE_FROM DevmemPrecompiled)
  add_dependencies(${name} DevmemIncGen)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  if(folder MATCHES "^lib/")
    # For the headers that layers share, and that are not installed.
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/lib)
    devmem_export(${name} MLIR)
  endif()
endfunction()

# add_devmem_tool(NAME SOURCES ... LINK_LIBS ...): a program on MLIR.
# One with a folder of its own, tools/NAME, is exported.
function(add_devmem_tool name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK_LIBS" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  _devmem_use_mlir(${name})
  target_link_libraries(${name} PRIVATE ${ARG_LINK_LIBS})
  if(CMAKE_CURRENT_SOURCE_DIR STREQUAL "${PROJECT_SOURCE_DIR}/tools/${name}")
    devmem_export(${name} LOADS_LLVM)
  endif()
endfunction()

# As mlir_tablegen, but finding MLIR's .td files and ours.
macro(devmem_tablegen output)
  tablegen(MLIR ${output} ${ARGN}
    EXTRA_INCLUDES ${MLIR_INCLUDE_DIRS} ${PROJECT_SOURCE_DIR}/include)
endmacro()

# Names a folder's devmem_tablegen outputs, and builds them before any library.
function(add_devmem_tablegen_target name)
  add_public_tablegen_target(${name})
  add_dependencies(DevmemIncGen ${name})
endfunction()
