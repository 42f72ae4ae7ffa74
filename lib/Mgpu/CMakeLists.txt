include(${PROJECT_SOURCE_DIR}/lib/Runtime/CudaDriver.cmake)

add_library(DevmemMgpu SHARED Mgpu.cpp)
target_link_libraries(DevmemMgpu PUBLIC DevmemRuntime PRIVATE DevmemCudaDriver)
set_target_properties(DevmemMgpu PROPERTIES OUTPUT_NAME devmem_mgpu
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
devmem_export(DevmemMgpu)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  target_link_options(DevmemMgpu PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
endif()
