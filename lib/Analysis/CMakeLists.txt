add_devmem_library(DevmemAnalysis
  SOURCES
  AccessIndex.cpp
  Allocator.cpp
  BufferFlow.cpp
  BufferSizes.cpp
  BufferUse.cpp
  CallConventions.cpp
  Calls.cpp
  Completion.cpp
  FreeGroups.cpp
  Futures.cpp
  InPlace.cpp
  KernelFlow.cpp
  Lifetime.cpp
  LiveBytes.cpp
  MemoryProfile.cpp
  ModuleBuffers.cpp
  ProgramOrder.cpp
  ReleasePoints.cpp
  StreamOrder.cpp
  Tags.cpp
  ValueRanges.cpp

  LINK_LIBS DevmemInterfaces)
