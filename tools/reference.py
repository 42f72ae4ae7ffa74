"""Writes docs/reference from the definitions of the ops, passes and pipelines."""

import argparse
import json
import re
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from common import ROOT, capture, find_llvm

HEADERS = ROOT / "include/devmem"
NOTICE = "<!-- Written by `tools/dev reference`. Edit its sources in include/devmem. -->"
# In devmem-opt's help: the name, its line of text, and the lines below it.
PIPELINE = re.compile(r"^ {6}(--devmem-\w+-pipeline) +- +(.*)\n((?:(?: {8}| +=).*\n)*)", re.M)
OPTION = re.compile(r"--([\w-]+)\S* +- (.*)\n((?: +=.*\n)*)")

Record = dict[str, Any]


class Ods:
    """The records of a TableGen file."""

    def __init__(self, build: Path, path: str) -> None:
        llvm = find_llvm(build, "LLVM")
        includes = [f"-I{prefix / 'include'}" for prefix in (find_llvm(build), llvm, ROOT)]
        command = [str(llvm / "bin/llvm-tblgen"), "--dump-json", *includes, str(HEADERS / path)]
        self.records: dict[str, Record] = json.loads(capture(*command).stdout)

    def get(self, reference: Record) -> Record:
        return self.records[reference["def"]]

    def find(self, kind: str, key: str) -> list[Record]:
        """Gives devmem's records of a class, sorted by a field."""
        records = (self.records[name] for name in self.records["!instanceof"][kind])
        ours = (r for r in records if kind == "Pass" or r["!name"].startswith("Devmem_"))
        return sorted(ours, key=lambda record: record[key])


def format_table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows]
    if not lines:
        return ""
    return "\n".join([f"| {' | '.join(header)} |", "|---" * len(header) + "|", *lines])


def describe(title: str, record: Record) -> Iterator[str]:
    yield title
    yield record["summary"][0].upper() + record["summary"][1:] + "."
    yield textwrap.dedent(record["description"]).strip()


def describe_value(ods: Ods, reference: Record, name: str, role: str) -> list[str]:
    record = ods.get(reference)
    if "OpVariable" in record["!superclasses"]:
        record = ods.get(record["constraint"])
    classes = record["!superclasses"]
    if "Attr" in classes:
        role = "attribute"
    if "Optional" in classes or record.get("isOptional") or record.get("defaultValue"):
        role = f"optional {role}"
    return [f"`{name}`", role, record["summary"]]


def describe_ops(ods: Ods) -> Iterator[str]:
    yield from describe("# The devmem dialect", ods.records["Devmem_Dialect"])
    ops = ods.find("Op", "opName")
    links = (f"[`{op['opName']}`](#devmem{op['opName'].replace('.', '')})" for op in ops)
    yield "## Ops"
    yield ",\n".join(links)
    for op in ops:
        yield from describe(f"### `devmem.{op['opName']}`", op)
        values = [
            describe_value(ods, reference, name, role)
            for field, role in (("arguments", "operand"), ("results", "result"))
            for reference, name in op[field]["args"]
        ]
        yield format_table([f"`{op['!name'].removeprefix('Devmem_')}`", "Role", "Type"], values)
    yield "## Types"
    for record in ods.find("TypeDef", "mnemonic"):
        yield from describe(f"### `!devmem.{record['mnemonic']}`", record)
    yield "## Enums"
    rows = []
    for enum in ods.find("EnumInfo", "className"):
        cases = ", ".join(f"`{ods.get(case)['str']}`" for case in enum["enumerants"])
        rows.append([f"`{enum['className']}`", enum["summary"], cases])
    yield format_table(["Enum", "Meaning", "Values"], rows)


def format_default(expression: str) -> str:
    """Spells a C++ default as the command line does."""
    if re.fullmatch(r"k[A-Z]\w*", expression):
        headers = "".join(path.read_text() for path in sorted(HEADERS.glob("Transforms/*.h")))
        expression = re.findall(rf"\b{expression} = (.*?);", headers)[0]
    if "::" in expression:
        expression = expression.rpartition("::")[2].lower()
    return f"`{value}`" if (value := expression.strip('"')) else ""


def describe_passes(files: list[Ods]) -> Iterator[str]:
    yield "# Passes"
    yield "The [pipelines](pipelines.md) are made of these. Their page lists the choices."
    for ods in files:
        for record in ods.find("Pass", "argument"):
            yield from describe(f"## `--{record['argument']}`", record)
            rows = [
                [f"`{o['argument']}`", format_default(o["defaultValue"]), o["description"]]
                for o in map(ods.get, record["options"])
            ]
            yield format_table(["Option", "Default", "Meaning"], rows)


def describe_pipelines(usage: str) -> Iterator[str]:
    """`usage` is devmem-opt's help, which has all but the defaults."""
    pipelines = PIPELINE.findall(usage)
    if len({options for _, _, options in pipelines}) != 1:
        raise ValueError("the pipelines no longer share their options")
    yield "# Pipelines"
    yield format_table(["Pipeline", "Job"], ([f"`{name}`", job] for name, job, _ in pipelines))
    yield "## Options"
    yield 'All take the same options, as in `--devmem-openmp-pipeline="pool=none plan=false"`.'

    header = (HEADERS / "Pipelines/Pipelines.h").read_text()
    described = {name: (meaning, rest) for name, meaning, rest in OPTION.findall(pipelines[0][2])}
    _, *sections = re.split(r"(?m)^  // (.*):$", header)
    for title, section in zip(sections[::2], sections[1::2], strict=True):
        rows, choices = [], []
        for name, definition in re.findall(r'\*this,\s*"([\w-]+)"(.*?)};', section, re.S):
            meaning, rest = described.pop(name)
            default = "".join(re.findall(r"cl::init\((.*?)\)", definition))
            rows.append([f"`{name}`", format_default(default), meaning])
            choices += [[f"`{name}={v}`", t] for v, t in re.findall(r"=(\S+) +- +(.*)", rest)]
        yield f"### {title}"
        yield format_table(["Option", "Default", "Meaning"], rows)
        yield format_table(["Choice", "Meaning"], choices)
    if described:
        raise ValueError(f"no heading in Pipelines.h has the options {', '.join(described)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--output", type=Path, default=ROOT / "docs/reference")
    options = parser.parse_args()

    usage = capture(options.build / "bin/devmem-opt", "--help").stdout
    pages = {
        "ops.md": describe_ops(Ods(options.build, "Dialect/DevmemOps.td")),
        "passes.md": describe_passes(
            [Ods(options.build, "Transforms/Passes.td"), Ods(options.build, "Conversion/Passes.td")]
        ),
        "pipelines.md": describe_pipelines(usage),
    }
    options.output.mkdir(parents=True, exist_ok=True)
    for name, paragraphs in pages.items():
        text = "\n\n".join([NOTICE, *filter(None, paragraphs)])
        # Newer versions of MLIR word some of their constraints otherwise.
        (options.output / name).write_text(text.replace("any non-token type", "any type") + "\n")


if __name__ == "__main__":
    main()
