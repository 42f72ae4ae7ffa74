# Defines how devmem's MLIR libraries and tools are built.

include(DevmemFindMLIR)

set(has_assertions OFF)
if(DEVMEM_BUILD_TESTS OR LLVM_ENABLE_ASSERTIONS)
  set(has_assertions ON)
endif()
option(DEVMEM_ENABLE_ASSERTIONS "Keep assertions in devmem's passes" ${has_assertions})

# What every source file that includes MLIR is compiled with.
add_library(DevmemMLIR INTERFACE)
target_include_directories(DevmemMLIR SYSTEM INTERFACE
  "$<BUILD_INTERFACE:${LLVM_INCLUDE_DIRS};${MLIR_INCLUDE_DIRS}>")
target_include_directories(DevmemMLIR INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
# A target with the property DEVMEM_PLUGIN gets MLIR from the program that loads it.
if(DEVMEM_STATIC_MLIR)
  list(TRANSFORM DEVMEM_MLIR_LIBRARIES REPLACE ".+"
    "$<$<NOT:$<BOOL:$<TARGET_PROPERTY:DEVMEM_PLUGIN>>>:$<LINK_ONLY:\\0>>")
endif()
target_link_libraries(DevmemMLIR INTERFACE ${DEVMEM_MLIR_LIBRARIES})
target_compile_features(DevmemMLIR INTERFACE cxx_std_17)
devmem_export(DevmemMLIR MLIR)

# What a tool needs besides, to register all of upstream's dialects and passes.
add_library(DevmemAllOfMLIR INTERFACE)
target_link_libraries(DevmemAllOfMLIR INTERFACE DevmemMLIR ${DEVMEM_ALL_MLIR_LIBRARIES})
devmem_export(DevmemAllOfMLIR MLIR)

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
add_dependencies(DevmemPrecompiled mlir-headers)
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
  set(is_public OFF)
  if(CMAKE_CURRENT_SOURCE_DIR STREQUAL "${PROJECT_SOURCE_DIR}/tools/${name}")
    set(is_public ON)
  endif()
  if(is_public AND DEVMEM_SELF_CONTAINED)
    # The program goes into libdevmem_jit, and the command only calls it.
    string(MAKE_C_IDENTIFIER devmemTool_${name} code)
    add_library(${code} OBJECT ${ARG_SOURCES})
    target_compile_definitions(${code} PRIVATE main=${code})
    target_link_libraries(DevmemJitCAPI PRIVATE ${code})
    file(CONFIGURE OUTPUT main.cpp CONTENT
      "int ${code}(int, char **);\nint main(int argc, char **argv) { return ${code}(argc, argv); }\n")
    add_executable(${name} ${CMAKE_CURRENT_BINARY_DIR}/main.cpp)
    target_link_libraries(${name} PRIVATE DevmemJitCAPI)
  else()
    set(code ${name})
    add_executable(${name} ${ARG_SOURCES})
  endif()
  _devmem_use_mlir(${code})
  target_link_libraries(${code} PRIVATE ${ARG_LINK_LIBS} DevmemAllOfMLIR)
  if(is_public)
    devmem_export(${name} LOADS_LLVM)
  endif()
endfunction()

# add_devmem_plugin(NAME SOURCES ... LINK_LIBS ...): a module for an opt tool to load.
function(add_devmem_plugin name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK_LIBS" ${ARGN})
  add_library(${name} MODULE ${ARG_SOURCES})
  _devmem_use_mlir(${name})
  target_link_libraries(${name} PRIVATE ${ARG_LINK_LIBS})
  set_target_properties(${name} PROPERTIES PREFIX "" DEVMEM_PLUGIN ON)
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
