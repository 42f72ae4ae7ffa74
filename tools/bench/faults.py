"""Plants faults in random programs, and counts those that the checker and the sanitizer catch."""

import argparse
import copy
import itertools
import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "test/Random"))
from common import print_table  # noqa: E402
from generator import FEATURES, generate, make_module  # noqa: E402

BATCH = 50
# What the sanitizer must say for a fault to count as caught.
MESSAGES = {
    "A free dropped": "error: leak:",
    "A free doubled": "error: double free:",
    "A free moved up": "error: use after free:",
    "An index one too far": "error: out of bounds:",
}
DROPPED, DOUBLED, MOVED, INDEX = MESSAGES

# The generator puts frees between « and ».
FREE = re.compile(r"«(?:scf\.if (%\w+) \{ )?memref\.dealloc (%\w+)(#0)? ")
VIEW = re.compile(r"(%\w+) = memref\.(?:\w*cast|\w*view|transpose|\w*shape) (%\w+)")
USE = re.compile(r"@read_|@write_|memref\.(?:load|store|copy) |linalg\.(?:fill|generic) ")
HELPER = re.compile(r"@(?:read|write)_\w+\((%\w+),.* : \((memref<.*>), index, index\)")
ELEMENT = re.compile(r"memref\.(?:load|store %\w+,) (%\w+)\[(%\w+), (%\w+)\] : (memref<.*>)")

SURVEY = """
memref.global "private" @reached : memref<{count}xi1> = dense<false>
func.func private @reach(%site: index) {{
  %reached = memref.get_global @reached : memref<{count}xi1>
  %true = arith.constant true
  memref.store %true, %reached[%site] : memref<{count}xi1>
  return
}}
func.func @survey() {{
  call @main() : () -> ()
  %reached = memref.get_global @reached : memref<{count}xi1>
  affine.for %site = 0 to {count} {{
    %is_reached = affine.load %reached[%site] : memref<{count}xi1>
    scf.if %is_reached {{
      %number = arith.index_cast %site : index to i64
      func.call @printI64(%number) : (i64) -> ()
      func.call @printNewline() : () -> ()
    }}
  }}
  return
}}
"""


@dataclass
class Fault:
    kind: str
    edits: dict[int, str]  # New text for some lines of the program.
    line: int  # The fault happens if this line runs,
    flag: str | None = None  # with this i1 true,
    used: tuple[str, ...] | None = None  # and this memref, with its type, not empty.

    def probe(self, site: int) -> str:
        """Ops that note that the fault would have happened."""
        text = f"%site{site} = arith.constant {site} : index"
        text += f" func.call @reach(%site{site}) : (index) -> ()"
        for axis in range(2) if self.used else ():
            assert self.used
            name, (memref, type) = f"%probe{site}_{axis}", self.used
            text = (
                f"{name}_axis = arith.constant {axis} : index"
                f" {name}_zero = arith.constant 0 : index"
                f" {name}_size = memref.dim {memref}, {name}_axis : {type}"
                f" {name} = arith.cmpi ne, {name}_size, {name}_zero : index"
                f" scf.if {name} {{ {text} }}"
            )
        return f"scf.if {self.flag} {{ {text} }}" if self.flag else text


def number_blocks(lines: list[str]) -> list[int]:
    """Gives the block in which each line begins."""
    fresh = itertools.count()
    stack, blocks = [next(fresh)], []
    for line in lines:
        if line.lstrip().startswith("^"):
            stack[-1] = next(fresh)
        blocks.append(stack[-1])
        for brace in re.findall("[{}]", line):
            stack = [*stack, next(fresh)] if brace == "{" else stack[:-1]
    return blocks


def move_up(lines: list[str], at: int, use: int, flag: str | None, has_base: bool) -> Fault:
    """Moves a free, with the op that finds its base buffer, in front of a use."""
    moved = range(at - has_base, at + 1)
    edits = dict.fromkeys(moved, "")
    edits[use] = "\n".join(lines[index] for index in (*moved, use))
    helper = HELPER.search(lines[use])
    return Fault(MOVED, edits, use, flag, helper.groups() if helper else None)


def find_faults(lines: list[str]) -> Iterator[Fault]:
    """Gives every fault that can be planted in a program."""
    blocks = number_blocks(lines)
    bases: dict[str, str] = {}
    first_mentions: dict[str, int] = {}
    last_uses: dict[tuple[str, int], int] = {}
    for at, line in enumerate(lines):
        for name in re.findall(r"%\w+", line):
            first_mentions.setdefault(name, at)
            if USE.search(line):
                last_uses[bases.get(name, name), blocks[at]] = at
        if view := VIEW.search(line):
            bases[view[1]] = bases.get(view[2], view[2])
        if element := ELEMENT.search(line):
            memref, type = element[1], element[4]
            for axis in range(2):
                size = f"%axis = arith.constant {axis} : index"
                size += f" %too_far = memref.dim {memref}, %axis : {type}\n"
                start, end = element.span(2 + axis)
                yield Fault(INDEX, {at: f"{size}{line[:start]}%too_far{line[end:]}"}, at)
        if free := FREE.search(line):
            flag, handle, has_base = free[1], free[2], bool(free[3])
            yield Fault(DROPPED, {at: ""}, at, flag)
            yield Fault(DOUBLED, {at: f"{line}\n{line}"}, at, flag)
            if has_base:
                handle = re.findall(r"%\w+", lines[at - 1])[1]
            use = last_uses.get((handle, blocks[at]))
            if use is not None and (not flag or first_mentions[flag] < use):
                yield move_up(lines, at, use, flag, has_base)


def edit(program: Any, edits: dict[int, str]) -> Any:
    edited = copy.copy(program)
    edited.text = [edits.get(at, line) for at, line in enumerate(program.text)]
    return edited


def run(command: list[str], text: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [*command, "--mlir-disable-threading"], input=text, capture_output=True, text=True
    )


def find_real_faults(tools: Path, programs: list[Any]) -> list[list[Fault]]:
    """Runs the correct programs, to learn which faults of each would really happen."""
    sites: list[tuple[int, Fault]] = []
    probed = []
    for number, program in enumerate(programs):
        edits: dict[int, str] = {}
        for fault in find_faults(program.text):
            rest = edits.get(fault.line, program.text[fault.line])
            edits[fault.line] = f"{fault.probe(len(sites))}\n{rest}"
            sites.append((number, fault))
        probed.append(edit(program, edits))
    text = make_module(probed, "frees") + SURVEY.format(count=len(sites))
    command = [f"{tools}/devmem-run", "--entry=survey", "--pipeline-options=plan=false"]
    survey = run(command, text)
    if survey.returncode:
        sys.exit(f"the correct programs fail:\n{survey.stderr}")
    real: list[list[Fault]] = [[] for _ in programs]
    for site in filter(str.isdecimal, survey.stdout.splitlines()):
        number, fault = sites[int(site)]
        real[number].append(fault)
    return real


def judge(tools: Path, text: str, kind: str) -> set[str]:
    """Gives the columns of the table in which a faulty program counts."""
    # Otherwise a program whose only free is dropped gets its frees inferred.
    checked = run([f"{tools}/devmem-opt", "--devmem-check=ownership=explicit"], text)
    options = "--pipeline-options=sanitize=true check=false ownership=explicit"
    sanitized = run([f"{tools}/devmem-run", options], text)
    if "<stdin>" not in checked.stderr and checked.returncode:
        sys.exit(f"the checker fails:\n{checked.stderr}")
    columns = {"planted"}
    if re.search(r"error: (use of undeclared|redefinition|expected|operand #)", checked.stderr):
        sys.exit(f"a planted fault is not valid IR:\n{checked.stderr}")
    if checked.returncode:
        columns |= {"error", "checker", "either"}
    if "warning:" in checked.stderr:
        columns |= {"checker", "either"}
    if sanitized.returncode and MESSAGES[kind] in sanitized.stderr:
        columns |= {"sanitizer", "either"}
    return columns


def measure(tools: Path, count: int, missed: Path | None) -> dict[str, Counter[str]]:
    """Each program gets one fault, of the kind that is furthest behind among those it allows."""
    table: dict[str, Counter[str]] = {kind: Counter() for kind in MESSAGES}
    for first in itertools.count(0, BATCH):
        programs = [generate(seed, without=FEATURES) for seed in range(first, first + BATCH)]
        for program, faults in zip(programs, find_real_faults(tools, programs), strict=True):
            wanted = [kind for kind in MESSAGES if table[kind]["planted"] < count]
            if not wanted:
                return table
            possible = [kind for kind in wanted if any(fault.kind == kind for fault in faults)]
            if not possible:
                continue
            kind = min(possible, key=lambda kind: table[kind]["planted"])
            fault = random.Random(program.seed).choice([f for f in faults if f.kind == kind])
            text = make_module([edit(program, fault.edits)], "frees")
            columns = judge(tools, text, kind)
            table[kind].update(columns)
            if missed and "sanitizer" not in columns:
                missed.mkdir(parents=True, exist_ok=True)
                (missed / f"{program.seed}.mlir").write_text(f"{text}// {kind}: {fault.edits}\n")
    raise AssertionError("the seeds have no end")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--count", type=int, default=250, help="faults of each kind")
    parser.add_argument("--missed", type=Path, help="a folder for what the sanitizer misses")
    arguments = parser.parse_args()
    if arguments.count < 1:
        parser.error("--count must be at least 1")
    table = measure(arguments.build / "bin", arguments.count, arguments.missed)
    table["All"] = sum(table.values(), Counter())
    columns = ("checker", "error", "sanitizer", "either")
    rows = (
        [kind, row["planted"], *(f"{row[column] / row['planted']:.1%}" for column in columns)]
        for kind, row in table.items()
    )
    print_table(
        ["Fault", "Planted", "Checker", "Checker, errors only", "Sanitizer", "Either"], rows
    )


if __name__ == "__main__":
    main()
