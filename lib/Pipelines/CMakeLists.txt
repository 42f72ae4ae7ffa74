add_devmem_library(DevmemPipelines
  SOURCES Once.cpp Pipelines.cpp Upstream.cpp
  LINK_LIBS DevmemConversion DevmemTransforms)
