add_devmem_plugin(DevmemPlugin SOURCES Plugin.cpp LINK_LIBS DevmemInitAll)
target_compile_definitions(DevmemPlugin PRIVATE DEVMEM_VERSION="${PROJECT_VERSION}")
devmem_export(DevmemPlugin MLIR LOADS_LLVM)
