find_package(Python REQUIRED COMPONENTS Interpreter)
add_test(NAME python COMMAND Python::Interpreter -m pytest -q -p no:cacheprovider
  ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(python PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)

if(DEVMEM_SANITIZE)
  # The interpreter has no sanitizer of its own, and does not free all at exit.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.asan-x86_64.so
    OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  set_property(TEST python APPEND PROPERTY ENVIRONMENT "LD_PRELOAD=${runtime} libstdc++.so.6"
    ASAN_OPTIONS=detect_leaks=0:allow_user_poisoning=0:allocator_may_return_null=1)
endif()
