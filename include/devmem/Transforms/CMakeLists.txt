set(LLVM_TARGET_DEFINITIONS Passes.td)
devmem_tablegen(Passes.h.inc -gen-pass-decls -name DevmemTransforms)
add_devmem_tablegen_target(DevmemTransformsIncGen)
