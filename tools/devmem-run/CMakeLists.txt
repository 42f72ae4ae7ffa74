add_devmem_tool(devmem-run SOURCES devmem-run.cpp LINK_LIBS DevmemJit)
