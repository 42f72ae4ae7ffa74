add_devmem_library(DevmemPipelines
  SOURCES Pipelines.cpp
  LINK_LIBS DevmemConversion DevmemTransforms)
