add_library(DevmemPacking STATIC
  FirstFit.cpp
  Instance.cpp
  Packer.cpp
  Problem.cpp
  Skyline.cpp
  Verifier.cpp
)
target_include_directories(DevmemPacking PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:include>)
target_compile_features(DevmemPacking PUBLIC cxx_std_17)
if(NOT MSVC)
  target_compile_options(DevmemPacking PRIVATE -fno-exceptions -fno-rtti)
endif()
