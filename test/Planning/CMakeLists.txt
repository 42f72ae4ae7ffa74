add_devmem_unittest(PlanningTests
  SOURCES ComputePlanTest.cpp SelectionTest.cpp
  LINK_LIBS DevmemAllOfMLIR DevmemInitAll)
_devmem_use_mlir(PlanningTests)
target_include_directories(PlanningTests PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_compile_definitions(PlanningTests PRIVATE
  PROGRAMS_DIR="${PROJECT_SOURCE_DIR}/test/Transforms")
