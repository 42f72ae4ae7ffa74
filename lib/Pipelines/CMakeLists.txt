add_devmem_library(DevmemPipelines
  SOURCES Once.cpp Pipelines.cpp
  LINK_LIBS DevmemConversion DevmemTransforms)
