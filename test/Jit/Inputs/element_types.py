"""Prints a program that copies buffers of each type of the given test's CHECK lines."""

import re
import sys
from pathlib import Path

kinds = re.findall(r"^CHECK.*: 1 for (.*)", Path(sys.argv[1]).read_text(), re.M)
for i, kind in enumerate(kinds):
    buffer, odd = f"memref<5x{kind}>", f"memref<2x{kind}, strided<[2], offset: 2>>"
    print(
        f"""
func.func @copy{i}(%a: {buffer}, %b: {buffer}, %c: {buffer}) {{
  memref.copy %a, %b : {buffer} to {buffer}
  %from = memref.subview %b[2] [2] [2] : {buffer} to {odd}
  %to = memref.subview %c[2] [2] [2] : {buffer} to {odd}
  memref.copy %from, %to : {odd} to {odd}
  return
}}

// Sets the first byte of the last element, and finds it in the copy of a copy.
func.func @test{i}() {{
  %zero = arith.constant 0 : i8
  %one = arith.constant 1 : i8
  %a = memref.alloc() : {buffer}
  %b = memref.alloc() : {buffer}
  %c = memref.alloc() : {buffer}
  %source = call @last{i}(%a) : ({buffer}) -> !llvm.ptr
  %middle = call @last{i}(%b) : ({buffer}) -> !llvm.ptr
  %target = call @last{i}(%c) : ({buffer}) -> !llvm.ptr
  llvm.store %one, %source : i8, !llvm.ptr
  llvm.store %zero, %middle : i8, !llvm.ptr
  llvm.store %zero, %target : i8, !llvm.ptr
  call @copy{i}(%a, %b, %c) : ({buffer}, {buffer}, {buffer}) -> ()
  %found = llvm.load %target : !llvm.ptr -> i8
  vector.print %found : i8 punctuation <no_punctuation>
  vector.print str " for {kind}\\n"
  memref.dealloc %a : {buffer}
  memref.dealloc %b : {buffer}
  memref.dealloc %c : {buffer}
  return
}}

func.func @last{i}(%a: {buffer}) -> !llvm.ptr {{
  %index = memref.extract_aligned_pointer_as_index %a : {buffer} -> index
  %address = arith.index_cast %index : index to i64
  %first = llvm.inttoptr %address : i64 to !llvm.ptr
  %last = llvm.getelementptr %first[4] : (!llvm.ptr) -> !llvm.ptr, {{LLVM}}
  return %last : !llvm.ptr
}}""".replace("{LLVM}", re.sub(r"complex<(.*)>", r"!llvm.struct<(\1, \1)>", kind))
    )
print("func.func @main() {")
for i in range(len(kinds)):
    print(f"  call @test{i}() : () -> ()")
print("  return\n}")
