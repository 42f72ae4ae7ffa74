add_devmem_tool(devmem-opt SOURCES devmem-opt.cpp LINK_LIBS DevmemInitAll)
# A plugin that links devmem's libraries must share the identities of its types.
# The installed tool must still be found by projects that have no MLIR.
set_target_properties(devmem-opt PROPERTIES ENABLE_EXPORTS ON INTERFACE_LINK_LIBRARIES "")
