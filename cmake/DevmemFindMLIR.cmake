# Finds MLIR, in this build or else installed, and chooses how to link it.

if(TARGET MLIRIR)
  get_target_property(mlir_is_imported MLIRIR IMPORTED)
else()
  set(mlir_is_imported TRUE)
endif()

if(mlir_is_imported)
  list(TRANSFORM DEVMEM_SYSTEM_LLVMS APPEND /lib/cmake/mlir OUTPUT_VARIABLE hints)
  find_package(MLIR CONFIG HINTS ${hints})
  list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
  get_filename_component(mlir_prefix "${MLIR_CMAKE_DIR}/../../.." ABSOLUTE)
  set(DEVMEM_MLIR_PREFIXES ${mlir_prefix} ${LLVM_BINARY_DIR})
else()
  # A parent or LLVM_EXTERNAL_PROJECTS builds it, and its variables are in its own folders.
  get_target_property(folder MLIRIR SOURCE_DIR)
  foreach(name LLVM_BINARY_DIR LLVM_INCLUDE_DIR LLVM_LIBRARY_DIR LLVM_MAIN_INCLUDE_DIR
      LLVM_VERSION_MAJOR MLIR_INCLUDE_DIR MLIR_MAIN_INCLUDE_DIR MLIR_TABLEGEN_EXE
      MLIR_TABLEGEN_TARGET)
    get_directory_property(${name} DIRECTORY ${folder} DEFINITION ${name})
  endforeach()
  set(LLVM_INCLUDE_DIRS ${LLVM_MAIN_INCLUDE_DIR} ${LLVM_INCLUDE_DIR})
  set(MLIR_INCLUDE_DIRS ${MLIR_MAIN_INCLUDE_DIR} ${MLIR_INCLUDE_DIR})
  set(DEVMEM_MLIR_PREFIXES ${LLVM_BINARY_DIR})
endif()

list(GET DEVMEM_MLIR_VERSIONS 0 oldest)
list(JOIN DEVMEM_MLIR_VERSIONS " or " tested)
if(NOT TARGET MLIRIR OR LLVM_VERSION_MAJOR LESS oldest)
  message(FATAL_ERROR "devmem needs MLIR ${tested}. Set MLIR_DIR to the folder that holds its "
    "MLIRConfig.cmake, or set DEVMEM_ENABLE_MLIR=OFF to build only the runtime and the packer.")
elseif(NOT LLVM_VERSION_MAJOR IN_LIST DEVMEM_MLIR_VERSIONS)
  message(WARNING "devmem is tested with MLIR ${tested}, and this is ${LLVM_VERSION_MAJOR}. "
    "If it does not compile, start at include/devmem/Support/Compatibility.h.")
endif()
list(APPEND DEVMEM_MLIR_PREFIXES /usr/lib/llvm-${LLVM_VERSION_MAJOR})
if(mlir_is_imported)
  include(TableGen)
  include(AddLLVM)
  include(AddMLIR)
endif()
if(LLVM_DEFINITIONS MATCHES "_GLIBCXX_USE_CXX11_ABI=0")
  add_compile_definitions(_GLIBCXX_USE_CXX11_ABI=0)
endif()

# A static MLIR beside a shared one has its own type IDs, so a parent must link as devmem does.
set(is_static ON)
if(TARGET MLIR AND (mlir_is_imported OR MLIR_LINK_MLIR_DYLIB) AND NOT DEVMEM_SELF_CONTAINED)
  set(is_static OFF)
endif()
option(DEVMEM_STATIC_MLIR "Link MLIR's own targets, such as MLIRIR, and not libMLIR" ${is_static})
if(NOT DEVMEM_STATIC_MLIR)
  if(NOT TARGET MLIR OR DEVMEM_SELF_CONTAINED)
    message(FATAL_ERROR "This build needs DEVMEM_STATIC_MLIR=ON.")
  endif()
  set(DEVMEM_MLIR_LIBRARIES MLIR LLVM)
  return()
endif()

set(DEVMEM_MLIR_LIBRARIES
  MLIRAffineUtils MLIRAnalysis MLIRArithUtils MLIRAsyncDialect MLIRBufferizationToMemRef
  MLIRControlFlowDialect MLIRConvertToLLVMInterface MLIRFuncDialect MLIRGPUDialect
  MLIRLLVMCommonConversion MLIRLinalgDialect MLIRMemOpInterfaces MLIRMemRefTransforms
  MLIRNVGPUDialect MLIROpenACCDialect MLIROpenMPDialect MLIRParser MLIRPass MLIRSCFDialect
  MLIRTransformUtils MLIRUBDialect MLIRVectorDialect
  # For the EmitC pipeline.
  MLIRAffineToStandard MLIRControlFlowToSCF MLIREmitCDialect MLIRLinalgTransforms MLIRMathDialect
  MLIRMathToFuncs MLIRSCFTransforms MLIRTransforms)
set(DEVMEM_ALL_MLIR_LIBRARIES
  MLIRExecutionEngineUtils MLIRLspServerLib MLIROptLib MLIRRegisterAllDialects
  MLIRRegisterAllExtensions MLIRRegisterAllPasses MLIRRemarkStreamer
  MLIRToLLVMIRTranslationRegistration)
if(NOT LLVM_LINK_LLVM_DYLIB)
  llvm_map_components_to_libnames(jit OrcJIT native)
  list(APPEND DEVMEM_ALL_MLIR_LIBRARIES ${jit})
elseif(PROJECT_IS_TOP_LEVEL)
  # This MLIR's archives name the shared LLVM. No parent relies on that, so they get its archives.
  llvm_map_components_to_libnames(archives ${LLVM_TARGETS_TO_BUILD}
    BitWriter FrontendOpenMP IRReader Linker OrcJIT Passes SupportLSP TableGen)
  add_library(DevmemStaticLLVM INTERFACE IMPORTED)
  target_link_libraries(DevmemStaticLLVM INTERFACE ${archives})
  foreach(target ${MLIR_EXPORTED_TARGETS})
    get_property(libraries TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
    list(TRANSFORM libraries REPLACE "^(LLVM|.<LINK_ONLY:LLVM>)$" DevmemStaticLLVM)
    set_property(TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES ${libraries})
  endforeach()
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    add_link_options(LINKER:--gc-sections LINKER:--as-needed)
  endif()
endif()
