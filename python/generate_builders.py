#!/usr/bin/env python3
"""Write devmem/dialect.py from the JSON that `llvm-tblgen --dump-json` makes of the ODS.

mlir-tblgen's own Python bindings would tie the builders to one copy of MLIR.
"""

from __future__ import annotations

import json
import re
import sys
import textwrap
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Record = dict[str, Any]

HEADER = '''"""Builders for every devmem op. Generated from the dialect's ODS: do not edit."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal

from ._builder import BuilderBase

__all__ = ["Builder"]


class Builder(BuilderBase):
    __doc__ = BuilderBase.__doc__
'''


@dataclass
class Method:
    required: list[str] = field(default_factory=list)
    keywords: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    operands: list[str] = field(default_factory=list)
    attributes: list[str] = field(default_factory=list)


def snake_case(name: str) -> str:
    return re.sub(r"[A-Z]", lambda match: "_" + match[0].lower(), name)


def is_a(record: Record, name: str) -> bool:
    return name in record["!superclasses"]


class Generator:
    def __init__(self, records: Record) -> None:
        self.records = records

    def get(self, reference: Record) -> Record:
        record: Record = self.records[reference["def"]]
        return record

    def members(self, dag: Record) -> list[tuple[str, Record]]:
        """The names and constraints of arguments or results, less their side effects."""
        members = [(name, self.get(value)) for value, name in dag["args"]]
        return [(n, self.get(r["constraint"]) if is_a(r, "OpVariable") else r) for n, r in members]

    def type_text(self, type: Record) -> str | None:
        """The one type that meets this constraint, if there is only one."""
        if is_a(type, "I"):
            return f"i{type['bitwidth']}"
        if type["!name"] == "Index":
            return "index"
        if is_a(type, "TypeDef") and not type["parameters"]["args"]:
            return f"!devmem.{type['mnemonic']}"
        return None

    def convert(self, name: str, attribute: Record) -> tuple[str, str]:
        """The annotation of an attribute's parameter, and the expression that converts it."""
        if is_a(attribute, "EnumAttr") or is_a(attribute, "IntEnumAttr"):
            wraps = is_a(attribute, "EnumAttr")
            enum = self.get(attribute["enum"]) if wraps else attribute
            cases = {
                case["str"]: f"#devmem.{attribute['mnemonic']}<{case['str']}>"
                if wraps
                else f"{case['value']} : i{enum['bitwidth']}"
                for case in map(self.get, enum["enumerants"])
            }
            return f"Literal{list(cases)}", f"self._enum({name!r}, {name}, {cases})"
        if attribute["baseAttr"]:
            return self.convert(name, self.get(attribute["baseAttr"]))
        if attribute["!name"] == "UnitAttr":
            return "bool", f"'unit' if {name} else None"
        if attribute["!name"] == "StrAttr":
            return "str", f"self._string({name})"
        if attribute["!name"] == "TypeAttr":
            return "Any", name
        if is_a(attribute, "SignlessIntegerAttrBase") or is_a(
            attribute, "TypedSignlessIntegerAttrBase"
        ):
            type = self.type_text(self.get(attribute["valueType"]))
            return "int", f"self._integer({name}, {type!r})"
        sys.exit(f"no builder parameter for the attribute {name}: {attribute['summary']}")

    def add_argument(self, method: Method, key: str, constraint: Record) -> None:
        name = snake_case(key)
        if is_a(constraint, "Attr"):
            annotation, expression = self.convert(name, constraint)
            method.attributes.append(f"{key!r}: {expression}")
            if annotation == "bool":
                method.keywords.append(f"{name}: bool = False")
            elif constraint["isOptional"] or constraint["defaultValue"]:
                method.keywords.append(f"{name}: {annotation} | None = None")
            else:
                method.required.append(f"{name}: {annotation}")
        elif is_a(constraint, "Variadic"):
            method.keywords.append(f"{name}: Iterable[Any] = ()")
            method.operands.append(name)
        elif is_a(constraint, "Optional"):
            method.keywords.append(f"{name}: Any = None")
            method.operands.append(f"[] if {name} is None else [{name}]")
        else:
            method.required.append(f"{name}: Any")
            method.operands.append(f"[{name}]")

    def define(self, op: Record) -> str:
        method = Method()
        for key, constraint in self.members(op["results"]):
            if text := self.type_text(constraint):
                method.results.append(repr(text))
            else:
                method.required.append(f"{snake_case(key)}_type: Any")
                method.results.append(f"{snake_case(key)}_type")
        for key, constraint in self.members(op["arguments"]):
            self.add_argument(method, key, constraint)
        parameters = ["self", *method.required, "*", *method.keywords]
        segmented = any(trait["def"] == "AttrSizedOperandSegments" for trait in op["traits"])
        doc = f"{op['summary']}.\n{textwrap.dedent(op['description'])}".rstrip()
        doc = textwrap.indent(doc.replace("\\", "\\\\"), " " * 8).lstrip()
        return f'''
    def {op["opName"].replace(".", "_")}(
        {", ".join(parameters)}, loc: Any = None, ip: Any = None
    ) -> Any:
        """{doc}
        """
        return self._create(
            "devmem.{op["opName"]}",
            [{", ".join(method.results)}],
            [{", ".join(method.operands)}],
            {{{", ".join(method.attributes)}}},
            segmented={segmented}, loc=loc, ip=ip,
        )
'''

    def generate(self) -> str:
        ops = [self.records[name] for name in self.records["!instanceof"]["Devmem_Op"]]
        return HEADER + "".join(map(self.define, sorted(ops, key=lambda op: op["opName"])))


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(Generator(json.loads(Path(sys.argv[1]).read_text())).generate())
