"""Usage: arenas.py REPORT. Prints a line for each workgroup arena and each unplanned buffer."""

import json
import sys
from pathlib import Path

report = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
for arena in report["arenas"]:
    if arena["memory"] == "workgroup":
        total = sum(buffer["size"] for buffer in arena["buffers"])
        print(f"{arena['name']}: {arena['height']} of {total}, bound {arena['lowerBound']}")
for buffer in report["unplanned"]:
    print(f"{buffer['function']}: {buffer['reason']}")
