# The loader of the CUDA driver. Each library that links it has its own hidden copy.
include_guard(GLOBAL)

add_library(DevmemCudaDriver OBJECT ${CMAKE_CURRENT_LIST_DIR}/CudaDriver.cpp)
target_include_directories(DevmemCudaDriver PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_LIST_DIR}>)
target_link_libraries(DevmemCudaDriver PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(DevmemCudaDriver PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
