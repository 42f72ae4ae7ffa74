add_devmem_tool(devmem-lsp-server SOURCES devmem-lsp-server.cpp LINK_LIBS DevmemInitAll)
