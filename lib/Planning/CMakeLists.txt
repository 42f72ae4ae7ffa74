add_devmem_library(DevmemPlanning
  SOURCES
  Arenas.cpp
  Ceilings.cpp
  Headroom.cpp
  IdleArenas.cpp
  Layout.cpp
  Limits.cpp
  LowerPeak.cpp
  MemoryPlan.cpp
  Motion.cpp
  ReuseResults.cpp
  ShareSlots.cpp
  Slots.cpp
  Workspace.cpp

  LINK_LIBS DevmemAnalysis DevmemPacking)
