add_devmem_library(DevmemTransforms
  SOURCES
  CallerWorkspace.cpp
  Hoisting.cpp
  Import/Import.cpp
  Import/ImportMemRef.cpp
  Import/ImportOpenMP.cpp
  Import/Ownership.cpp
  Import/PublicResults.cpp
  Place/InsertFrees.cpp
  Place/Place.cpp
  Plan/ArenaRewriter.cpp
  Plan/Arenas.cpp
  Plan/Layout.cpp
  Plan/Plan.cpp
  Plan/PlanReport.cpp
  Plan/RotateSlots.cpp
  Plan/ShareSlots.cpp
  Plan/Slots.cpp
  Reorder/Reorder.cpp
  Reorder/Scheduler.cpp
  ResultsToArguments.cpp
  SplitLifetimes.cpp
  Utils.cpp

  LINK_LIBS DevmemAnalysis DevmemPacking)
