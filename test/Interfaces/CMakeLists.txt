add_library(ProbePlugin MODULE ProbePlugin.cpp)
_devmem_use_mlir(ProbePlugin)
target_link_libraries(ProbePlugin PRIVATE DevmemInterfaces)
target_compile_options(ProbePlugin PRIVATE -O0)
set_target_properties(ProbePlugin PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
