"""Usage: fits.py PROGRAM KIB [FLAG...]

Runs @forward of PROGRAM on seeded inputs. It must need more than KIB as it is, and with that
budget need no more and give stock's bits. Prints what fit's remark says. Dynamic sizes are 100.
"""

import re
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[4] / "tools/bench"))
from inputs.forward import Forward  # noqa: E402


def call(command, text):
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert not done.returncode and "is not run" not in done.stderr, done.stderr
    return done


def run(program, *flags):
    """@main comes after the pipeline, which would otherwise have it allocate for @forward."""
    placed = call(["devmem-run", "--emit=pipeline", "--remarks-filter=devmem", *flags], program)
    command = ["devmem-run", "--stats-function=forward", *flags]
    done = call(command, Forward(placed.stdout).add_main(100))
    peak = int(re.search(r"forward#1: .*?peak-bytes=(\d+)", done.stderr)[1])
    return done.stdout, peak, placed.stderr


path, budget, flags = sys.argv[1], int(sys.argv[2]) * 1024, sys.argv[3:]
program = call(["devmem-opt"], Path(path).read_text()).stdout
unbounded = re.sub(r"devmem\.bound (%\w+) .*", r"arith.ori \1, \1 : index", program)
expected = call(["devmem-run", "--target=stock"], Forward(unbounded).add_main(100)).stdout
assert expected and "nan" not in expected, expected
before = run(program, *flags)[1]
output, after, remarks = run(program, f"--fit={budget}", *flags)
assert output == expected, (output, expected)
assert after <= budget < before, (after, budget, before)
print(re.search(r"\] Fit \|.*", remarks)[0])
