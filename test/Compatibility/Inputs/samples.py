"""Usage: samples.py DevmemOps.h.inc SAMPLE.mlir...

Opens each sample and its bytecode, which must be the same IR, and names the ops with no sample.
"""

import re
import subprocess
import sys
from pathlib import Path


def read(path):
    return subprocess.check_output(["devmem-opt", "--mlir-print-op-generic", path], text=True)


missing = set(re.findall(r'StringLiteral\("(devmem\.[\w.]+)"\)', Path(sys.argv[1]).read_text()))
for sample in sys.argv[2:]:
    text = read(sample)
    if read(sample + "bc") != text:
        sys.exit(f"{sample} and its bytecode no longer mean the same")
    missing -= set(re.findall(r'"([\w.]+)"\(', text))
if missing:
    sys.exit("there is no sample of " + ", ".join(sorted(missing)))
