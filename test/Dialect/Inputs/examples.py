"""Prints the example of each op in the given .td files as a function."""

import re
import sys
from pathlib import Path

# The values that an example may use without defining them.
FREE_VALUES = {
    "i32": ["device"],
    "i64": ["address", "src", "dst", "handle"],
    "index": ["n", "rows", "cols", "bytes", "offset"],
    "memref<?x4xf32>": ["buffer"],
    "memref<8xf32>": ["weights", "copy"],
    "!devmem.stream": ["stream", "other"],
    "!devmem.pool<device>": ["pool"],
    "!devmem.pool<device, native>": ["native"],
    "!devmem.storage<device>": ["storage"],
}
OP = re.compile(r'^def Devmem_(\w+Op) : Devmem_\w*Op<"([\w.]+)"(.*?)^}', re.M | re.S)

for path in sys.argv[1:]:
    for name, mnemonic, body in OP.findall(Path(path).read_text()):
        example = "".join(re.findall(r"```mlir\n(.*?)```", body, re.S))
        if f"devmem.{mnemonic}" not in example:
            sys.exit(f"{path}: devmem.{mnemonic} has no example")
        defined = re.findall(r"%(\w+) =", example)
        arguments = ", ".join(
            f"%{value}: {kind}"
            for kind, values in FREE_VALUES.items()
            for value in values
            if value not in defined
        )
        print(f"func.func @{name}({arguments}) {{\n{example}return\n}}")
