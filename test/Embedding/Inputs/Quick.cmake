# Makes the projects that a test builds compile and link sooner.
set(CMAKE_C_COMPILER clang)
set(CMAKE_CXX_COMPILER clang++)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
find_program(LLD ld.lld)
if(LLD)
  set(CMAKE_EXE_LINKER_FLAGS_INIT -fuse-ld=lld)
endif()
