add_library(RecomputeProblems STATIC Problems.cpp)
target_include_directories(RecomputeProblems PUBLIC . ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(RecomputeProblems PUBLIC DevmemRecompute)

add_devmem_unittest(RecomputeTests SOURCES SolverTest.cpp LINK_LIBS RecomputeProblems)

if(DEVMEM_BUILD_BENCHMARKS)
  add_executable(devmem-recompute-bench RecomputeBench.cpp)
  target_link_libraries(devmem-recompute-bench PRIVATE RecomputeProblems)
  set_target_properties(devmem-recompute-bench PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()
