# Defines how a target becomes part of devmem's public interface.

if(PROJECT_IS_TOP_LEVEL)
  # As in LLVM; GNUInstallDirs would make an archive's layout depend on the system.
  set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "Folder of libraries, relative to the prefix")
endif()
include(GNUInstallDirs)

# devmem_export(TARGET [MLIR] [LOADS_LLVM]): installs DevmemX as Devmem::X, a name that
# also works after add_subdirectory. MLIR says that its users need MLIR's CMake package,
# and LOADS_LLVM that it is linked with LLVM's shared libraries.
function(devmem_export target)
  cmake_parse_arguments(ARG "MLIR;LOADS_LLVM" "" "" ${ARGN})
  string(REGEX REPLACE "^Devmem" "" name ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})

  get_target_property(type ${target} TYPE)
  set(origin "$ORIGIN")
  if(APPLE)
    set(origin "@loader_path")
  endif()
  if(type STREQUAL "EXECUTABLE")
    add_executable(Devmem::${name} ALIAS ${target})
    file(RELATIVE_PATH up ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set(rpath ${origin}/${up})
  else()
    add_library(Devmem::${name} ALIAS ${target})
    set(rpath ${origin})
  endif()
  if(ARG_LOADS_LLVM AND NOT DEVMEM_STATIC_MLIR)
    list(APPEND rpath ${LLVM_LIBRARY_DIR} ${MLIR_INSTALL_PREFIX}/lib)
  endif()

  if(DEVMEM_INSTALL)
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH ${rpath})
    set(export DevmemTargets)
    if(ARG_MLIR)
      set(export DevmemCompilerTargets)
    endif()
    install(TARGETS ${target} EXPORT ${export} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}
      INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  endif()
endfunction()
