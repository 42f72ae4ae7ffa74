add_devmem_unittest(RuntimeTest SOURCES ApiTest.cpp ConformanceTest.cpp CudaTest.cpp
  LINK_LIBS DevmemRuntime DevmemCudaDriver FakeCuda)

# The same tests where CUDA has no virtual memory, and on GCC's OpenMP runtime.
add_test(NAME RuntimeTest.NoVirtualMemory
  COMMAND RuntimeTest --gtest_brief=1 --gtest_filter=*Cuda*:-*Managed*:*Pinned*:*Host*)
set_tests_properties(RuntimeTest.NoVirtualMemory PROPERTIES ENVIRONMENT FAKE_CUDA_NO_VMM=1)
find_file(DEVMEM_GCC_LIBGOMP libgomp.so.1
  PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} /usr/lib64 /usr/lib NO_DEFAULT_PATH)
if(DEVMEM_GCC_LIBGOMP)
  add_test(NAME RuntimeTest.Libgomp COMMAND RuntimeTest --gtest_brief=1 --gtest_filter=*OpenMP*)
  set_tests_properties(RuntimeTest.Libgomp PROPERTIES
    ENVIRONMENT DEVMEM_OPENMP_LIBRARY=${DEVMEM_GCC_LIBGOMP})
endif()

add_executable(RuntimeProbe Probe.c)
target_link_libraries(RuntimeProbe PRIVATE DevmemRuntime ${CMAKE_DL_LIBS})

add_executable(RuntimeModelTest ModelTest.cpp)
target_link_libraries(RuntimeModelTest PRIVATE DevmemRuntimeStatic)
add_test(NAME RuntimeModelTest COMMAND RuntimeModelTest)
set(programs RuntimeProbe RuntimeModelTest)

# The model test with a copy of the runtime that is built with a sanitizer.
function(add_sanitized_model_test name sanitizer)
  get_target_property(sources DevmemRuntimeObjects SOURCES)
  list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/lib/Runtime/)
  add_executable(${name} ModelTest.cpp ${sources})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${name} PRIVATE DevmemCudaDriver)
  target_compile_options(${name} PRIVATE -O1 -fsanitize=${sanitizer} -fno-sanitize-recover=all)
  target_link_options(${name} PRIVATE -fsanitize=${sanitizer})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  set_source_files_properties(ModelTest.cpp ${PROJECT_SOURCE_DIR}/lib/Runtime/CudaBackend.cpp
    PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  add_test(NAME ${name} COMMAND ${name} 200000 2)
  set(programs ${programs} ${name} PARENT_SCOPE)
endfunction()

if(NOT DEVMEM_SANITIZE)
  add_sanitized_model_test(RuntimeModelTest.Thread thread)
  add_sanitized_model_test(RuntimeModelTest.Address address,undefined)
endif()
set_target_properties(${programs} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
