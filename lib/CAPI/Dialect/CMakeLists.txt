set(upstream MLIRCAPIRegisterEverything MLIRCAPIIR)
if(NOT DEVMEM_STATIC_MLIR)
  # MLIR's shared library lacks the C API. Its archives are named as files, since their
  # targets would bring in a second, static copy of MLIR.
  list(TRANSFORM upstream REPLACE ".+" "$<TARGET_FILE:\\0>")
endif()
add_devmem_library(DevmemCAPI SOURCES Dialect.cpp Passes.cpp LINK_LIBS ${upstream} DevmemInitAll)
