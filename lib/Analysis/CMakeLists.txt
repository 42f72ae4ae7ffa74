add_devmem_library(DevmemAnalysis
  SOURCES
  Allocator.cpp
  BufferFlow.cpp
  BufferSizes.cpp
  BufferUse.cpp
  CallConventions.cpp
  Calls.cpp
  Completion.cpp
  FreeGroups.cpp
  Futures.cpp
  KernelFlow.cpp
  Lifetime.cpp
  ModuleBuffers.cpp
  ProgramOrder.cpp
  ReleasePoints.cpp
  StreamOrder.cpp
  ValueRanges.cpp

  LINK_LIBS DevmemDialect)
