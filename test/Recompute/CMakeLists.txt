# The benchmark of the optimum uses these too.
add_library(RecomputeProblems STATIC Problems.cpp)
target_include_directories(RecomputeProblems PUBLIC . ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(RecomputeProblems PUBLIC DevmemRecompute)

add_devmem_unittest(RecomputeTests SOURCES SolverTest.cpp LINK_LIBS RecomputeProblems)
