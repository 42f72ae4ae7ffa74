"""Usage: fail_each_call.py PROGRAM [OPTIONAL-CALL...]

Fails each of a program's driver calls in turn. It must stop, and name the call, its status and a
place; only an optional call, or one on behalf of `may_fail`, may be passed over.
"""

import os
import re
import resource
import subprocess
import sys

program, *optional = sys.argv[1:]
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def run(**switches):
    env = os.environ | {f"FAKE_CUDA_{name}": value for name, value in switches.items()}
    return subprocess.run(program, env=env, capture_output=True, text=True, check=False)


clean = run(TRACE="1")
calls = re.findall(r"^(cu\w+) -> (\d+)", clean.stderr, re.M)
assert clean.returncode == 0 and len(calls) > 10, clean.stderr

# In this suite only `may_fail` ops get an error. Each pushes and pops around its call.
tolerant = {i + step for i, (_, s) in enumerate(calls) if s != "0" for step in (-1, 0, 1, 2)}
for index, (call, _) in enumerate(calls):
    result = run(FAIL=f"{index + 1}:999", LEAKS="0")
    if result.returncode == 0 and (call in optional or index in tolerant):
        assert result.stdout == clean.stdout, (index, call)
        continue
    pattern = rf"^\S+:\d+:\d+: error: {call} failed with CUDA_ERROR_UNKNOWN \(999\)"
    assert re.match(pattern, result.stderr), (index, call, result.stderr)
print(f"failed each of {len(calls)} calls")
