add_devmem_tool(devmem-opt SOURCES devmem-opt.cpp LINK_LIBS DevmemInitAll)
