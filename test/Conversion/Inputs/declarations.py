"""Compares the external functions of an LLVM IR file with what clang makes of their headers."""

import re
import subprocess
import sys
from pathlib import Path

HEADERS = [
    "devmem/Runtime/Maps.h",
    "devmem/Runtime/Queue.h",
    "devmem/Runtime/Runtime.h",
    "omp.h",
    "sched.h",
    "stdio.h",
    "stdlib.h",
]
FUNCTION = re.compile(r"^(?:declare|define weak) (?!extern_weak)(.*) @(\w+)\((.*)\)", re.M)
TYPE = re.compile(r"\b(?:void|ptr|i\d+)\b|\.\.\.")


def read_signatures(ir):
    return {name: TYPE.findall(f"{result} {args}") for result, name, args in FUNCTION.findall(ir)}


ours = read_signatures(Path(sys.argv[1]).read_text())
program = "".join(f"#include <{header}>\n" for header in HEADERS)
program += f"void *used[] = {{{', '.join(ours)}}};"
clang = ["clang", "-xc", "-", "-S", "-emit-llvm", "-o", "-", "-I", sys.argv[2]]
theirs = read_signatures(subprocess.check_output(clang, input=program, text=True))
for name, signature in ours.items():
    if signature != theirs[name]:
        sys.exit(f"{name} is {signature}, but its header has {theirs[name]}")
    print(name, "matches")
