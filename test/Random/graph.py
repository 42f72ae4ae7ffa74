"""Prints programs like those of tensor compilers: graphs of linalg ops on buffers.

Their sums depend on their order, and a wrong bit anywhere changes what they print.
"""

import argparse
import itertools
import random
import re

import graph_control
import graph_effects
import graph_ops
import graph_views
from graph_builder import DYNAMIC, ELEMENT_BYTES, EXTENTS, Buffer, Builder, Value, join

# With the share of programs that may have their steps.
GROUPS = {graph_ops: 1, graph_views: 0.8, graph_effects: 0.75, graph_control: 0.3}
MAX_DEPTH = 2


class Graph:
    """Unless it `is_serial`, a program may have its parallel loops run in any order.

    Each step has a seed of its own, so that a program can be cut down to the steps that are `kept`.
    """

    def __init__(self, seed, is_serial=True, kept=None):
        self.seed, self.is_serial, self.kept = seed, is_serial, kept
        self.name = f"@graph{seed}"
        self.random = choices = random.Random(f"graph {seed}")
        self.extents = [*choices.sample(EXTENTS, 3), choices.choice([12, 13, 16, 24])]
        self.bound = choices.choice([7, 12, 13, 16, 24])
        self.is_dynamic = choices.random() < 0.15
        self.extents += [DYNAMIC] * 2 * self.is_dynamic
        self.is_aligned = choices.random() < 0.5
        self.has_workspace = choices.random() < 0.1 and is_serial
        self.shares_arguments = choices.random() < 0.25 and is_serial
        self.has_unknown_trips = False
        groups = [group for group, share in GROUPS.items() if choices.random() < share]
        # Each program has its favourite steps.
        self.steps = {
            step: weight * choices.choice([0.2, 1, 1, 3])
            for group in groups
            for step, weight in group.STEPS.items()
        }
        self.ops, self.wanted_ops = 0, round(5 * 10 ** choices.random())
        self.path, self.paths = (), []
        self.numbers = itertools.count()
        self.lines, self.provided = [], []
        # Each weight that may be donated, with its new value.
        self.updates = []
        self.write()

    def symbol(self, kind):
        return f"{self.name}_{kind}{next(self.numbers)}"

    def count_op(self, *outputs):
        self.ops += 1
        for value in outputs:
            value.buffer.is_read = False

    def provide(self, shape):
        """A buffer of the caller's, or a global."""
        alike = [value for value in self.provided if value.shape == shape]
        if alike and self.shares_arguments and self.random.random() < 0.5:
            return self.random.choice(alike)
        is_global = DYNAMIC not in shape and self.random.random() < 0.12
        name = self.symbol("global") if is_global else f"%a{next(self.numbers)}"
        value = Value(name, shape, "f32", Buffer())
        if is_global and self.random.random() < 0.3:
            value.buffer.is_writable = False
            self.lines.append(f"memref.global constant {name} : {value.type} = dense<0.7>")
        elif is_global:
            self.lines.append(f"memref.global {name} : {value.type} = dense<0.0>")
        self.provided.append(value)
        return value

    def run_steps(self, b, count):
        outer = self.random, self.path
        steps = {
            step: weight
            for step, weight in self.steps.items()
            if len(self.path) < MAX_DEPTH or step not in graph_control.STEPS
        }
        for number in range(count):
            if self.ops >= self.wanted_ops:
                break
            self.path = (*outer[1], number)
            if self.kept is None or self.path in self.kept:
                self.paths.append(self.path)
                self.random = random.Random(f"step {self.seed} {self.path}")
                self.random.choices(list(steps), list(steps.values()))[0](b)
        self.random, self.path = outer

    def choose_results(self, b):
        """Gives them, and the position of the result of each parameter that is donated."""
        owned = [value.buffer for value in b.blocks[0].owned]
        parameters = [value for value, passed in b.arguments if passed.name.startswith("%")]
        results, donated = [], {}
        for weight, new in self.updates if not self.shares_arguments else ():
            is_ours = weight in parameters
            is_free = is_ours and weight.is_writable and weight.name not in donated
            if is_free and new.buffer in owned and b.chance(0.7):
                donated[weight.name] = len(results)
                results.append(new)
        for _ in range(self.random.choice([0, 1, 1, 1, 2, 3])):
            taken = [value.buffer for value in results]
            fitting = [
                value
                for value in b.values
                if value.buffer in owned and value.buffer not in taken
                if not value.layout and value.element != "i1"
            ]
            results += [self.random.choice(fitting[-3:])] if fitting else []
        for value in results:
            value.buffer.is_read = True
        total = graph_control.digest(b, [value for value in b.values if value.buffer in owned])
        return results + [total] * bool(total), donated

    def write(self):
        b = Builder(self, self.name)
        b.offer(b.weight(b.shape(self.random.choice([2, 2, 3]), 2000)))
        self.run_steps(b, 100)
        self.results, self.donated = self.choose_results(b)
        self.arguments = b.arguments
        prologue, size = [], "%size"
        first = b.arguments[0][0] if b.arguments else None
        if first and not first.is_static and self.random.random() < 0.7:
            axis = b.constant(first.shape.index(DYNAMIC))
            prologue, size = (
                [f"%extent = memref.dim {first.name}, {axis} : {first.type}"],
                "%extent",
            )
        bound = f"‹devmem.bound {size} max {self.bound}¦arith.maxsi {size}, {size} : index›"
        prologue.append(
            f"%n = {bound if self.is_dynamic else f'arith.constant {self.bound} : index'}"
        )
        parameters = ["%size: index, %trips: index, %flag: i1"]
        for value, _ in b.arguments:
            mark = f"‹ {{devmem.donated_to = {self.donated.get(value.name)} : i64}}¦›"
            parameters.append(f"{value.name}: {value.type}{mark * (value.name in self.donated)}")
        header = f"{self.name}({join(parameters)}) -> ({join(v.type for v in self.results)})"
        self.lines.append(b.finish(f"{header}¤", prologue, self.results))
        sizes = [self.bound, self.random.choice([0, 1, 2]), self.random.randint(3, self.bound - 1)]
        text = "\n".join(self.lines)
        count = 3 if self.is_dynamic else 2 if re.search("if %flag|to %trips", text) else 1
        # The size, the trips and the flag of each call.
        self.calls = list(zip(sizes, (2, 0, 3), (1, 0, 1), strict=True))[:count]

    @property
    def result_bytes(self):
        """Of the results that are not donated, each with what aligning it may take."""
        return sum(
            Builder(self, "").count(value.shape) * ELEMENT_BYTES[value.element] + 128
            for i, value in enumerate(self.results)
            if i not in self.donated.values()
        )

    def functions(self, attributes=()):
        attributes = [*attributes, *["devmem.caller_workspace"] * self.has_workspace]
        marks = f"‹ attributes {{{join(attributes)}}}¦›" * bool(attributes)
        return "\n".join(self.lines).replace("¤", marks) + "\n"


def choose_form(text, is_oracle=False, has_frees=False):
    """The oracle has no frees, and nothing of devmem's."""
    text = re.sub("«([^»]*)»", r"\1" if has_frees else "", text)
    return re.sub("‹([^¦]*)¦([^›]*)›", r"\2" if is_oracle else r"\1", text)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=int, nargs="+")
    print(choose_form("".join(Graph(seed).functions() for seed in parser.parse_args().seeds)))


if __name__ == "__main__":
    main()
