add_devmem_unittest(PackingTests
  SOURCES BruteForceTest.cpp FormatTest.cpp PackerTest.cpp
  LINK_LIBS DevmemPacking)
target_include_directories(PackingTests PRIVATE ${PROJECT_SOURCE_DIR}/lib/Packing)
target_compile_definitions(PackingTests PRIVATE INPUTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}/Inputs")
