add_devmem_tool(AnalysisUser SOURCES Inputs/v1/api/analysis_user.cpp
  LINK_LIBS DevmemConversion DevmemTransforms)
set_target_properties(AnalysisUser PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(AnalysisUser PRIVATE -O0)
