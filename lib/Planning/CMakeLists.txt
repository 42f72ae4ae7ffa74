add_devmem_library(DevmemPlanning
  SOURCES
  Accounts.cpp
  Arenas.cpp
  CallPeaks.cpp
  Ceilings.cpp
  FitNotes.cpp
  Headroom.cpp
  IdleArenas.cpp
  Layout.cpp
  Limits.cpp
  LowerPeak.cpp
  MemoryPlan.cpp
  Motion.cpp
  ReuseResults.cpp
  ShareSlots.cpp
  SizeBounds.cpp
  Slots.cpp
  Workgroup/Buffers.cpp
  Workgroup/Kernel.cpp
  Workgroup/Lifetimes.cpp
  Workgroup/NewBarriers.cpp
  Workgroup/Refills.cpp
  Workgroup/WorkgroupPlan.cpp
  Workspace.cpp

  LINK_LIBS DevmemAnalysis DevmemPacking)
