add_devmem_library(DevmemInitAll
  SOURCES InitAll.cpp
  LINK_LIBS
  DevmemConversion
  DevmemDialect
  DevmemPipelines)
