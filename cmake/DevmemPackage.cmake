# Installs the headers and the files by which CMake and pkg-config find devmem, and
# describes the archive. No installed file holds the prefix, so the folder may move.

set(headers ${CMAKE_INSTALL_INCLUDEDIR}/devmem)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/Devmem)

if(DEVMEM_ENABLE_MLIR)
  install(DIRECTORY include/devmem/ ${PROJECT_BINARY_DIR}/include/devmem/ DESTINATION ${headers}
    FILES_MATCHING PATTERN *.h PATTERN *.h.inc PATTERN *.td PATTERN CMakeFiles EXCLUDE)
  install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/devmem
    USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE PATTERN build EXCLUDE)
  install(EXPORT DevmemCompilerTargets NAMESPACE Devmem:: DESTINATION ${package})
else()
  install(DIRECTORY include/devmem/Packing include/devmem/Runtime DESTINATION ${headers})
endif()
install(EXPORT DevmemTargets NAMESPACE Devmem:: DESTINATION ${package})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/devmem)

include(CMakePackageConfigHelpers)
configure_file(cmake/DevmemConfig.cmake.in package/DevmemConfig.cmake @ONLY)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/package/DevmemConfigVersion.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/DevmemConfig.cmake
  ${PROJECT_BINARY_DIR}/package/DevmemConfigVersion.cmake DESTINATION ${package})

file(RELATIVE_PATH includes_from_libraries
  ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/devmem-runtime.pc.in package/devmem-runtime.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/devmem-runtime.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_NAME devmem)
  set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
