add_devmem_library(DevmemConversion
  SOURCES
  Common.cpp
  DevmemToMemRef.cpp
  LINK_LIBS DevmemDialect)
