# The benchmark of the optimum uses these too.
add_library(RecomputeOracle STATIC ExactSolver.cpp Problems.cpp)
target_include_directories(RecomputeOracle PUBLIC . ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(RecomputeOracle PUBLIC DevmemRecompute)

add_devmem_unittest(RecomputeTests SOURCES SolverTest.cpp LINK_LIBS RecomputeOracle)
