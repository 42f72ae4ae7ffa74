"""Damages IR at random, and expects devmem-opt to compile it or to give a diagnostic.

Most changes to text keep it well formed, so that they reach the passes.
"""

import argparse
import random
import re
import resource
import subprocess
import sys
from pathlib import Path

SPLIT = "\n// -----\n"
NUMBERS = [0, 1, -1, 3, 255, 2**31 - 1, 2**31, 2**32, 2**47, 2**62, 2**63 - 1, -(2**63)]
# Words that can stand for one another.
WORDS = [
    [
        "f32",
        "f16",
        "f64",
        "i8",
        "i24",
        "i0",
        "i1",
        "i128",
        "vector<3xf32>",
        "vector<[4]xf32>",
        "complex<f32>",
    ],
    ["host", "device", "managed", "pinned"],
    ["memref.alloc", "memref.alloca"],
    ["memref.dealloc", "gpu.dealloc"],
    [
        f"arith.{name}"
        for name in ["addi", "muli", "subi", "divsi", "remui", "maxsi", "minui", "shli"]
    ],
    ["func.func ", "func.func private "],
]
OPTIONS = [
    "plan=false",
    "pool=none",
    "pool=native",
    "ownership=infer",
    "ownership=explicit",
    "reorder=true",
    "caller-workspace=true",
    "memref-scope=managed",
    "memref-scope=device",
    "device=1",
    "alignment=4096",
    "in-place=false",
    "across-calls=false",
    "effort=0",
    "sanitize=true",
    "max-workspace-bytes=1KiB",
]


def replace_one(rng, text, pattern, choose):
    if not (matches := list(re.finditer(pattern, text))):
        return text
    match = rng.choice(matches)
    return text[: match.start()] + choose(match) + text[match.end() :]


def mutate(rng, text):
    def nearby(pattern):
        def choose(match):
            before = text[max(0, match.start() - 400) : match.end()]
            return rng.choice(re.findall(pattern, before))

        return replace_one(rng, text, pattern, choose)

    action = rng.randrange(8)
    if action == 0:
        return nearby(rng.choice([r"%\w+", r"%\w+", r"\^\w+", r"@\w+"]))
    if action == 1:
        return replace_one(rng, text, r"(?<=[ \[=])\d+\b", lambda _: str(rng.choice(NUMBERS)))
    if action == 2 and (extents := re.findall(r"<\d+x", text)):
        return text.replace(rng.choice(extents), f"<{abs(rng.choice(NUMBERS))}x")
    if action == 3:
        words = rng.choice(WORDS)
        if found := [word for word in words if word in text]:
            return text.replace(rng.choice(found), rng.choice(words), rng.choice([1, -1]))
    # Ops without results can be dropped, doubled and moved without leaving a name undefined.
    lines = text.split("\n")
    plain = [i for i, line in enumerate(lines) if re.match(r"\s*\w+\.\w.*[^{,]$", line)]
    i = rng.choice(plain if plain and action < 7 else range(len(lines)))
    line = lines[i] if action == 4 else lines.pop(i)
    if action != 5:
        lines.insert(max(0, i + rng.randint(-4, 8)), line)
    return "\n".join(lines)


def damage(rng, text):
    if rng.random() < 0.05:
        return text[: rng.randrange(len(text))]
    for _ in range(rng.choice([1, 1, 2, 3])):
        text = mutate(rng, text)
    return text


def damage_bytes(rng, data):
    if rng.random() < 0.2:
        return data[: rng.randrange(len(data))]
    i = rng.randrange(4, len(data))
    return data[:i] + bytes([(data[i] + rng.choice([-2, 2, 4, 64])) % 256]) + data[i + 1 :]


def run(flags, data):
    """A status of 0 or 1 is an orderly end."""
    common = ["--allow-unregistered-dialect", "--mlir-disable-threading"]
    return subprocess.run(
        ["devmem-opt", *common, "--mlir-print-op-on-diagnostic=false", *flags],
        input=data,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (60, 60)),
    )


def is_orderly(done):
    complains = b"internal error" in done.stderr or b"Sanitizer" in done.stderr
    return not complains and (done.returncode == 0 or done.returncode == 1 and done.stderr)


def choose_pipeline(rng):
    options = rng.sample(OPTIONS, rng.randrange(3))
    # With the checker on, most faulty programs would go no further.
    options.append(rng.choice(["check=false", "check=false", "check=true"]))
    name = rng.choice(["openmp", "cuda", "memref"])
    return f"--devmem-{name}-pipeline={' '.join(options)}"


def find_culprits(texts, pipeline):
    """Returns how many of `texts` compile, and those that do not end in order."""
    done = run(["--split-input-file", pipeline], SPLIT.join(texts).encode())
    if is_orderly(done):
        return done.stdout.count(b"memory.placed"), []
    if len(texts) == 1:
        return 0, [texts[0].encode()]
    left = find_culprits(texts[: len(texts) // 2], pipeline)
    right = find_culprits(texts[len(texts) // 2 :], pipeline)
    return left[0] + right[0], left[1] + right[1]


def try_bytecode(rng, text, pipeline):
    encoded = run(["--emit-bytecode"], text.encode())
    if encoded.returncode:
        return 0, []
    data = damage_bytes(rng, encoded.stdout)
    done = run([pipeline], data)
    return done.returncode == 0, [] if is_orderly(done) else [data]


def is_upstreams(data):
    """Whether reading alone fails, in code that is not devmem's."""
    done = run([], data)
    return not is_orderly(done) and not re.search(rb"#\d+ .*devmem::", done.stderr)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--batches", type=int, default=10, help="each has one seed and pipeline")
    parser.add_argument("--bytecode", action="store_true", help="a batch is then one input")
    parser.add_argument("--keep", type=Path, default=Path(), help="a folder for what crashes")
    arguments = parser.parse_args()
    pieces = [piece for path in arguments.files for piece in path.read_text().split(SPLIT)]
    samples = [text for piece in pieces if (text := re.sub(r"\s*//.*", "", piece).strip())]
    tried = compiled = crashed = 0
    for seed in range(arguments.first, arguments.first + arguments.batches):
        rng = random.Random(seed)
        pipeline = choose_pipeline(rng)
        if arguments.bytecode:
            count, (good, culprits) = 1, try_bytecode(rng, rng.choice(samples), pipeline)
        else:
            texts = [damage(rng, rng.choice(samples)) for _ in range(50)]
            count, (good, culprits) = len(texts), find_culprits(texts, pipeline)
        tried, compiled = tried + count, compiled + good
        for index, data in enumerate(data for data in culprits if not is_upstreams(data)):
            crashed += 1
            path = arguments.keep / f"crash-{seed}-{index}.mlir{'bc' * arguments.bytecode}"
            path.write_bytes(data)
            print(f"devmem-opt --allow-unregistered-dialect {path} '{pipeline}'", flush=True)
    print(f"{tried} inputs, {compiled} compiled, {crashed} crashed")
    return bool(crashed)


if __name__ == "__main__":
    sys.exit(main())
