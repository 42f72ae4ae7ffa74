set(LLVM_TARGET_DEFINITIONS BufferOpInterface.td)
devmem_tablegen(BufferOpInterface.h.inc -gen-op-interface-decls)
devmem_tablegen(BufferOpInterface.cpp.inc -gen-op-interface-defs)

add_devmem_tablegen_target(DevmemInterfacesIncGen)
