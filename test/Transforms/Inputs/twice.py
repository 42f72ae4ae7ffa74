"""Usage: twice.py FILE...

Checks that a second run of each pass changes nothing. A pipeline skips a module that has
its mark, so that is removed. The second run may then plan the first one's arenas again, but
the program must print the same, and leak no more.
"""

import difflib
import re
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
]
PIPELINES = ["--devmem-memref-pipeline", "--devmem-openmp-pipeline"]
MARK = " attributes {memory.placed}"

source = "\n// -----\n".join(Path(name).read_text() for name in sys.argv[1:])


def run(flags, text=source):
    command = ["devmem-opt", "--split-input-file", *flags]
    return subprocess.check_output(command, input=text, text=True).splitlines(keepends=True)


def execute(lines):
    """Gives what each module's @main prints and leaks. The mark keeps devmem-run from planning."""
    outputs = []
    for module in "".join(lines).split("// -----"):
        assert MARK in module, module
        if "func.func @main(" in module:
            command = ["devmem-run", "--target=memref", "--stats"]
            result = subprocess.run(command, input=module, text=True, capture_output=True)
            assert result.returncode == 0, result.stderr + module
            leaks = re.search(r"leaked-blocks=.*\n", result.stderr)[0]
            outputs += [*result.stdout.splitlines(keepends=True), leaks]
    assert outputs
    return outputs


changes = []
for before, flag in STAGES:
    once, twice = run([*before, flag]), run([*before, flag, flag])
    changes += difflib.unified_diff(once, twice, f"{flag} once", f"{flag} twice")
for flag in PIPELINES:
    once = run([flag])
    twice = run([flag], "".join(once).replace(MARK, ""))
    changes += difflib.unified_diff(execute(once), execute(twice), f"{flag} once", f"{flag} twice")
sys.exit("".join(changes) or None)
