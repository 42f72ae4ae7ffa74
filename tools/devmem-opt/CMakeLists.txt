add_devmem_tool(devmem-opt SOURCES devmem-opt.cpp LINK_LIBS DevmemInitAll)
# A plugin that links devmem's libraries must share the identities of its types.
set_target_properties(devmem-opt PROPERTIES ENABLE_EXPORTS ON)
