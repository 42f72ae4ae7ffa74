"""Prints a program that measures each type of the given test's CHECK lines."""

import re
import subprocess
import sys
from pathlib import Path

kinds = re.findall(r"^CHECK: .* for (.*)", Path(sys.argv[1]).read_text(), re.M)
declarations = "\n".join(f"func.func private @f{i}() -> {kind}" for i, kind in enumerate(kinds))
lowered = subprocess.check_output(["mlir-opt", "--convert-to-llvm"], input=declarations, text=True)
llvm_kinds = re.findall(r"-> (.*) attributes", lowered)

# A stand-in for OpenMP, whose address is the size that was asked for.
print("""
func.func @omp_target_alloc(%bytes: i64, %device: i32) -> i64 { return %bytes : i64 }
func.func @omp_get_num_devices() -> i32 {
  %none = arith.constant 0 : i32
  return %none : i32
}
func.func @main() -> i32 {
  %zero = arith.constant 0 : i32
  // Frozen, or mlir-translate folds the sizes without knowing the target.
  %constant = llvm.mlir.zero : !llvm.ptr
  %null = llvm.freeze %constant : !llvm.ptr""")
for i, kind in enumerate(kinds):
    print(f"""
  %ours{i} = devmem.target_allocmem %zero : i32, {kind}
  %end{i} = llvm.getelementptr %null[1] : (!llvm.ptr) -> !llvm.ptr, {llvm_kinds[i]}
  %theirs{i} = llvm.ptrtoint %end{i} : !llvm.ptr to i64
  vector.print %ours{i} : i64 punctuation <comma>
  vector.print %theirs{i} : i64 punctuation <no_punctuation>
  vector.print str " for {kind}\\n"
""")
print("  return %zero : i32\n}")
