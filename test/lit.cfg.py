import os
import shutil
import site
import subprocess
from pathlib import Path

source = Path(config.devmem_source_dir)
build = Path(config.devmem_binary_dir)
prefixes = [Path(prefix) for prefix in config.llvm_prefixes]


def find_lib(name):
    """An MLIR may come without OpenMP."""
    return next((p / "lib" for p in prefixes if (p / "lib" / name).exists()), prefixes[0] / "lib")


llvm_lib = find_lib("libomptarget.so")

# lit's workers must be able to import the format.
site.addsitedir(str(source / "test/Inputs"))
from lit_format import ShTest  # noqa: E402

config.name = "devmem"
config.test_format = ShTest()
config.suffixes = [".mlir", ".test"] if config.mlir else [".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(source / "test")
config.test_exec_root = str(build / "test")

config.environment["PATH"] = os.pathsep.join(
    [*(str(prefix / "bin") for prefix in [build, *prefixes]), os.environ["PATH"]]
)
# For the CMake projects that tests build.
config.environment.update(config.package_folders)
config.substitutions += [
    ("%python", config.python),
    ("%{source}", str(source)),
    ("%{build}", str(build)),
    ("%{llvm-lib}", str(llvm_lib)),
    ("%{mlir-lib}", str(find_lib("libmlir_c_runner_utils.so"))),
    ("%{mlir-includes}", " ".join(f"-isystem {folder}" for folder in config.mlir_includes)),
    # The examples of a Markdown page; page.py says how.
    ("%{extract}", f"{config.python} {source}/test/Inputs/page.py extract"),
    ("%{run-page}", f"{config.python} {source}/test/Inputs/page.py run"),
]

if config.mlir:
    config.available_features.update({"mlir", f"mlir-{config.mlir_version}"})
    # Tests are written as MLIR 22 spells upstream's ops.
    respell = "sed 's/omp.target /&kernel_type(generic) /'"
    config.substitutions.append(("%{respell}", respell if int(config.mlir_version) > 22 else "cat"))
if llvm_lib.parent == next((p for p in prefixes if (p / "bin/llvm-config").exists()), None):
    config.available_features.add("own-openmp")
if config.static_mlir:
    config.available_features.add("static-mlir")
if config.sanitize:
    config.available_features.add("sanitized")
    # MLIR's own allocators poison memory only in a sanitized build of MLIR.
    config.environment["ASAN_OPTIONS"] = "allow_user_poisoning=0:allocator_may_return_null=1"

# Ahead-of-time runs, with stock tools after devmem's conversion:
#   devmem-opt ... | %{to-llvm-ir} > %t.ll && %{cc} %t.ll %{libomptarget} -o %t
stock_lowering = (
    "--convert-linalg-to-loops --expand-strided-metadata --lower-affine"
    " --convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts"
)
sanitize_flag = f"-fsanitize={config.sanitize}" if config.sanitize else ""
config.substitutions += [
    ("%{to-llvm-ir}", f"mlir-opt {stock_lowering} | mlir-translate --mlir-to-llvmir"),
    ("%{cc}", f"clang -Wno-override-module -I{source}/include {sanitize_flag}"),
    ("%{libomptarget}", f"-L{llvm_lib} -Wl,-rpath,{llvm_lib} -lomptarget -lomp"),
    ("%{runtime}", f"-L{build}/lib -Wl,-rpath,{build}/lib -ldevmem_runtime"),
    # What vector.print calls.
    ("%{print}", str(source / "test/Conversion/Inputs/print.c")),
]
if shutil.which("qemu-system-arm") and shutil.which("qemu-system-riscv32"):
    config.available_features.add("qemu")
if shutil.which("gcc"):
    # By its full path, since the libgomp beside LLVM is a link to libomp.
    libgomp = subprocess.check_output(["gcc", "-print-file-name=libgomp.so"], text=True).strip()
    if Path(libgomp).is_absolute():
        config.available_features.add("libgomp")
        config.substitutions.append(("%{libgomp}", libgomp))
