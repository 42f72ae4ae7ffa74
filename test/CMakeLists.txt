find_package(GTest REQUIRED)

# add_devmem_unittest(NAME SOURCES ... LINK_LIBS ...): a GoogleTest program that
# CTest runs as one test.
function(add_devmem_unittest name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK_LIBS" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_LINK_LIBS}
    GTest::gmock GTest::gtest_main Threads::Threads)
  # Optimising GoogleTest's macros costs more time than it saves.
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()

add_subdirectory(fake-cuda)
add_subdirectory(Packing)
add_subdirectory(Recompute)
add_subdirectory(Runtime)
if(DEVMEM_ENABLE_MLIR)
  add_subdirectory(CAPI)
  add_subdirectory(Compatibility)
  add_subdirectory(Cuda)
  add_subdirectory(Interfaces)
  add_subdirectory(Planning)
endif()
if(DEVMEM_ENABLE_PYTHON)
  add_subdirectory(Python)
endif()

find_program(DEVMEM_LIT NAMES lit llvm-lit HINTS ${DEVMEM_LLVM_PREFIXES} PATH_SUFFIXES bin REQUIRED)
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME lit COMMAND ${DEVMEM_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR})
