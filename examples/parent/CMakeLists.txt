cmake_minimum_required(VERSION 3.22)
project(Parent LANGUAGES C CXX)

find_package(MLIR REQUIRED CONFIG)
set(DEVMEM_STATIC_MLIR ON)
add_subdirectory(${DEVMEM_SOURCE_DIR} devmem EXCLUDE_FROM_ALL)

add_executable(parent-opt parent-opt.cpp)
target_link_libraries(parent-opt PRIVATE Devmem::InitAll MLIROptLib MLIRFuncDialect MLIRLinalgDialect)
target_compile_options(parent-opt PRIVATE $<$<NOT:$<BOOL:${LLVM_ENABLE_RTTI}>>:-fno-rtti>)
