add_library(FakeCudaObjects OBJECT
  Calls.cpp Captures.cpp Copies.cpp Graphs.cpp Kernels.cpp Memory.cpp Pools.cpp Queries.cpp
  Streams.cpp VirtualMemory.cpp Work.cpp
  PtxDecoder.cpp PtxIntegers.cpp PtxInterpreter.cpp PtxMemory.cpp PtxParser.cpp PtxReals.cpp
  PtxServices.cpp PtxSyntax.cpp PtxTransfers.cpp)
target_include_directories(FakeCudaObjects PRIVATE ${PROJECT_SOURCE_DIR}/lib/Runtime)
target_compile_options(FakeCudaObjects PRIVATE -O2)
set_target_properties(FakeCudaObjects PROPERTIES CXX_VISIBILITY_PRESET hidden)

# Builds FOLDER/libcuda.so.1 without the symbols that match the further arguments.
# Only unversioned/ has a libcuda.so link, which libomptarget would load.
function(add_fake_cuda name folder)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${name}.map)
  set(hidden _Z* ${ARGN})
  file(CONFIGURE OUTPUT ${script} CONTENT "{ local: ${hidden}; };\n")
  add_library(${name} SHARED $<TARGET_OBJECTS:FakeCudaObjects>)
  target_include_directories(${name} INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE Threads::Threads)
  # Like the real driver, it stays loaded until its exit handler has run.
  target_link_options(${name} PRIVATE LINKER:--version-script=${script} LINKER:-z,nodelete)
  set_target_properties(${name} PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
endfunction()

add_fake_cuda(FakeCuda "")
add_fake_cuda(FakeCudaNoMemAlloc no-mem-alloc cuMemAlloc_v2)
add_fake_cuda(FakeCudaNoOptional no-optional
  *Pool* cuMemAllocAsync cuMemFreeAsync cuMemAddress* cuMemCreate cuMemMap cuMemUnmap
  cuMemRelease cuMemSetAccess cuMemGetAllocationGranularity cuLaunchKernelEx)
add_fake_cuda(FakeCudaUnversioned unversioned)
add_custom_command(TARGET FakeCudaUnversioned POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink libcuda.so.1
    $<TARGET_FILE_DIR:FakeCudaUnversioned>/libcuda.so)

add_devmem_unittest(FakeCudaTest
  SOURCES GraphsTest.cpp KernelsTest.cpp RulesTest.cpp StreamsTest.cpp
  LINK_LIBS FakeCuda ${CMAKE_DL_LIBS})
target_include_directories(FakeCudaTest PRIVATE ${PROJECT_SOURCE_DIR}/lib/Runtime)

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
find_file(DEVMEM_LIBDEVICE libdevice.10.bc
  HINTS ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES nvvm/libdevice)
if(EXISTS "${LLVM_TOOLS_BINARY_DIR}/clang")
  add_test(NAME FakeCudaInterpreter
    COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/check_interpreter.py
      $<TARGET_FILE:FakeCuda> ${LLVM_TOOLS_BINARY_DIR}
      --libdevice=$<$<BOOL:${DEVMEM_LIBDEVICE}>:${DEVMEM_LIBDEVICE}>)
endif()

find_path(DEVMEM_CUDA_INCLUDE_DIR cuda.h
  HINTS ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES include)
if(DEVMEM_CUDA_INCLUDE_DIR)
  add_library(CudaHeaderCheck OBJECT HeaderCheck.cpp)
  target_include_directories(CudaHeaderCheck PRIVATE ${PROJECT_SOURCE_DIR}/lib/Runtime)
  target_include_directories(CudaHeaderCheck SYSTEM PRIVATE ${DEVMEM_CUDA_INCLUDE_DIR})
endif()
