import os
from pathlib import Path

import lit.formats

source = Path(config.devmem_source_dir)
build = Path(config.devmem_binary_dir)
llvm_bin = Path(config.filecheck).resolve().parent

config.name = "devmem"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"] if config.mlir else [".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(source / "test")
config.test_exec_root = str(build / "test")

config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), str(llvm_bin), os.environ["PATH"]]
)
config.substitutions += [
    ("%python", config.python),
    ("%{source}", str(source)),
    ("%{build}", str(build)),
    ("%{llvm-lib}", str(llvm_bin.parent / "lib")),
]

if config.mlir:
    config.available_features.add("mlir")
if config.sanitize:
    config.available_features.add("sanitized")
    # MLIR's own allocators poison memory only in a sanitized build of MLIR.
    config.environment["ASAN_OPTIONS"] = "allow_user_poisoning=0"
