"""Usage: twice.py FILE...

Checks that a second run of each pass and pipeline changes nothing.
"""

import difflib
import subprocess
import sys
from pathlib import Path

STAGES = [
    ([], "--devmem-split-lifetimes"),
    (["--devmem-import", "--devmem-plan"], "--devmem-separate-views"),
    ([], "--devmem-reorder"),
    ([], "--devmem-import"),
    (["--devmem-import"], "--devmem-plan"),
    (["--devmem-import", "--devmem-plan"], "--devmem-place"),
    ([], "--devmem-memref-pipeline"),
    ([], "--devmem-openmp-pipeline"),
]

source = "\n// -----\n".join(Path(name).read_text() for name in sys.argv[1:])


def run(flags):
    command = ["devmem-opt", "--split-input-file", *flags]
    return subprocess.check_output(command, input=source, text=True).splitlines(keepends=True)


changes = []
for before, flag in STAGES:
    once, twice = run([*before, flag]), run([*before, flag, flag])
    changes += difflib.unified_diff(once, twice, f"{flag} once", f"{flag} twice")
sys.exit("".join(changes) or None)
