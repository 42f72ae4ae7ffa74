"""Usage: traffic.py COMMAND... Prints its output, and then what libomptarget did for it."""

import os
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "tools/bench"))
from maps import REPORTING, count_traffic

result = subprocess.run(sys.argv[1:], env=REPORTING | os.environ, capture_output=True, text=True)
print(f"{result.stdout}{count_traffic(result.stderr)}")
sys.exit(result.stderr[-2000:] if result.returncode else None)
