add_devmem_library(DevmemPipelines
  SOURCES Once.cpp Pipelines.cpp Scalars.cpp
  LINK_LIBS DevmemConversion DevmemTransforms)
