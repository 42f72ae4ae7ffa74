# MLIR's shared library lacks the C API. Its archives are named as files, since their
# targets would bring in a second, static copy of MLIR.
add_devmem_library(DevmemCAPI
  SOURCES Dialect.cpp Passes.cpp
  LINK_LIBS
  $<TARGET_FILE:MLIRCAPIRegisterEverything>
  $<TARGET_FILE:MLIRCAPIIR>
  DevmemInitAll)
