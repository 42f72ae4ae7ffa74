# The versions of MLIR that are tested, oldest first. tools/dev reads this line too.
set(DEVMEM_MLIR_VERSIONS 22 23)

# Where Debian and Ubuntu install them.
list(TRANSFORM DEVMEM_MLIR_VERSIONS PREPEND /usr/lib/llvm- OUTPUT_VARIABLE DEVMEM_SYSTEM_LLVMS)
