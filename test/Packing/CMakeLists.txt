add_devmem_unittest(PackingTests
  SOURCES BruteForceTest.cpp CAPITest.cpp FormatTest.cpp PackerTest.cpp TableFuzzer.cpp
  LINK_LIBS DevmemPacking)
target_include_directories(PackingTests PRIVATE ${PROJECT_SOURCE_DIR}/lib/Packing)
target_compile_definitions(PackingTests PRIVATE INPUTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}/Inputs")

# With clang and -DDEVMEM_SANITIZE=address,undefined,fuzzer-no-link:
#   build/bin/table-fuzzer NEW-FOLDER test/Packing/Inputs/v1
if(DEVMEM_SANITIZE MATCHES fuzzer-no-link)
  add_executable(table-fuzzer TableFuzzer.cpp)
  target_link_libraries(table-fuzzer PRIVATE DevmemPacking)
  target_link_options(table-fuzzer PRIVATE -fsanitize=fuzzer)
endif()
