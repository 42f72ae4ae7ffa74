add_devmem_library(DevmemAnalysis
  SOURCES
  AccessIndex.cpp
  Allocator.cpp
  BarrierGraph.cpp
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
  Launches.cpp
  Lifetime.cpp
  LiveBytes.cpp
  MemoryProfile.cpp
  ModuleBuffers.cpp
  ProgramOrder.cpp
  ReleasePoints.cpp
  StreamOrder.cpp
  Tags.cpp
  Uniformity.cpp
  ValueRanges.cpp

  LINK_LIBS DevmemInterfaces)
