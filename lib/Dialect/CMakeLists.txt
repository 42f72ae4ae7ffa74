add_devmem_library(DevmemDialect
  SOURCES
  ConstantChecks.cpp
  DevmemDialect.cpp
  DevmemOps.cpp
  Folds.cpp
  Sizes.cpp
  Verifiers.cpp)
