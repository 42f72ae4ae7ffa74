add_devmem_library(DevmemAnalysis
  SOURCES
  Allocator.cpp
  BufferFlow.cpp
  BufferSizes.cpp
  BufferUse.cpp
  Calls.cpp
  Completion.cpp
  FreeGroups.cpp
  Lifetime.cpp
  ModuleBuffers.cpp
  ProgramOrder.cpp

  LINK_LIBS DevmemDialect)
