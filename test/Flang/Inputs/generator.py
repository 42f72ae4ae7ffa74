"""Random Fortran programs of target regions, host accesses, calls and data regions.

A program is a module with a subroutine `run`. None reads an undefined value, so its output is a
function of which copies OpenMP makes.
"""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

# Every array has at least this many elements.
LEAST = 70
LOOPS = ["target teams distribute parallel do", "target parallel do", "target teams distribute"]

EXTERNALS = """
subroutine outside_host(x)
  integer :: x(70)
  x(3:60) = iand(x(3:60) + x(5), 1023)
end subroutine
subroutine outside_region(x)
  integer :: x(70), own(200), i
  !$omp target map(tofrom: x) map(alloc: own)
  do i = 1, 70
    own(i) = i
    x(i) = iand(x(i) + own(i), 1023)
  end do
  !$omp end target
end subroutine
"""


@dataclass(frozen=True)
class Scope:
    arrays: tuple[str, ...]
    # Those that may be arguments: no callee reaches them by another name.
    passable: tuple[str, ...]
    depth: int = 0
    # Mapped by a data region around here.
    present: tuple[str, ...] = ()
    is_run: bool = False


@dataclass
class Generator:
    rng: random.Random
    subroutines: list[str] = field(default_factory=list)

    def pick(self, scope: Scope, count: int) -> list[str]:
        return self.rng.sample(scope.arrays, count)

    def section(self) -> tuple[int, int]:
        return self.rng.randint(1, 30), self.rng.randint(40, LEAST)

    def condition(self) -> str:
        """Sets `flag`."""
        return f"ticks = ticks + 1\nflag = mod(ticks, {self.rng.randint(2, 3)}) == 0"

    def modifier(self, scope: Scope, array: str) -> str:
        if array in scope.present and self.rng.random() < 0.3:
            return "present, "
        return "always, " if self.rng.random() < 0.06 else ""

    def wrap(self, clauses: list[str], loop: list[str]) -> list[str]:
        before, after = [], []
        chance = self.rng.random()
        if chance < 0.08:
            before, clauses = [self.condition()], [*clauses, "if(target: flag)"]
        elif chance < 0.11:
            after, clauses = ["!$omp taskwait"], [*clauses, "nowait"]
        elif chance < 0.13:
            clauses = [*clauses, "depend(inout: token)"]
        elif chance < 0.17:
            clauses = [*clauses, f"device({self.rng.randint(0, 1)})"]
        if any("present" in clause for clause in clauses):
            clauses = [clause for clause in clauses if not clause.startswith("device")]
        if 0.08 <= chance < 0.13 or self.rng.random() < 0.5:
            after = ["!$omp end target", *after]
            return [*before, f"!$omp target {' '.join(clauses)}", *loop, *after]
        return [*before, f"!$omp {self.rng.choice(LOOPS)} {' '.join(clauses)}", *loop, *after]

    def region(self, scope: Scope) -> list[str]:
        rng = self.rng
        out, *inputs = self.pick(scope, rng.randint(1, 3))
        low, high = self.section()
        is_whole = not inputs or rng.random() < 0.3
        bounds = f"1, size({out})" if is_whole else f"{low}, {high}"
        index = f"mod(i, {LEAST}) + 1" if is_whole else "i"
        terms = ["i", str(rng.randint(1, 99)), *(f"{name}({index})" for name in inputs)]
        reads, skips = rng.random() < 0.4, rng.random() < 0.25
        body = f"{out}(i) = iand({' + '.join(terms + [f'{out}(i)'] * reads)}, 1023)"
        if skips and rng.random() < 0.5:
            bounds += ", 2"
        elif skips:
            body = f"if (mod(i, 3) == 0) {body}"
        clauses = []
        for name in [out, *inputs]:
            if rng.random() < 0.35:
                continue
            is_section = not is_whole and rng.random() < 0.4
            kinds = ["to", "tofrom", "tofrom"]
            if name == out and not reads and not skips:
                kinds += ["alloc", "from", "from"] if is_whole or is_section else ["alloc"]
            kind = rng.choice(kinds)
            item = f"{name}({low}:{high})" if is_section else name
            modifier = "" if kind == "alloc" else self.modifier(scope, name)
            clauses.append(f"map({modifier}{kind}: {item})")
        return self.wrap(clauses, [f"do i = {bounds}", body, "end do"])

    def reduction(self, scope: Scope) -> list[str]:
        (name,) = self.pick(scope, 1)
        clause = self.rng.choice(["", f"map(to: {name})", f"map(tofrom: {name}(1:{LEAST}))"])
        start = ["total = 0", f"!$omp target map(tofrom: total) {clause}", f"do i = 1, {LEAST}"]
        return [
            *start,
            f"total = total + {name}(i)",
            "end do",
            "!$omp end target",
            "print *, total",
        ]

    def grid(self, scope: Scope) -> list[str]:
        rng = self.rng
        (name,) = self.pick(scope, 1)
        first, last = rng.choice([(1, 9), (1, 9), (2, 8), (3, 2)])
        low, high = rng.choice([(1, 12), (2, 5), (4, 12)])
        grid = rng.choice(["fixed", "plane"])
        clause = rng.choice([[], [f"map(tofrom: {grid}(:, {low}:{high}))"], [f"map(to: {grid})"]])
        loops = [f"do j = {low}, {high}", f"do i = {first}, {last}"]
        if rng.random() < 0.2:
            loops.reverse()
        body = f"{grid}(i, j) = iand({name}(i + j) + {rng.choice(['j', f'{grid}(i, j)'])}, 1023)"
        after = rng.choice([f"print *, sum({grid})", f"{grid}(2, 4) = {name}(7)", ""])
        if rng.random() < 0.5:
            start = f"!$omp {LOOPS[0]} collapse(2) {' '.join(clause)}"
            return [start, *loops, body, "end do", "end do", after]
        return [*self.wrap(clause, [*loops, body, "end do", "end do"]), after]

    def host(self, scope: Scope) -> list[str]:
        a, b = self.pick(scope, 2)
        low, high = self.section()
        loop = [f"do i = {low}, {high}", f"{a}(i) = iand({a}(i) + {b}(i), 1023)", "end do"]
        choices = [
            [f"{a}({low}) = {b}({high})"],
            [f"print *, {a}({low}), {b}({high})"],
            [f"print *, sum({a})"],
            [f"print *, {a}({low}:{high}:9)"],
            [f"print *, maxval({a}({high}:{low}:-1))"],
            [f"{a} = {low}"],
            [f"{a}({low}:{high}:2) = {high}"],
            [f"{a}({low}:{high}) = {b}({low}:{high})"],
            [f"{a}(1:{LEAST}) = iand({a}({LEAST}:1:-1) + 1, 1023)"],
            [f"where ({a} > 500) {a} = {low}"],
            [f"write (text, *) {high}", f"read (text, *) {a}({low})"],
            ["total = 0", loop[0], f"total = total + {a}(i)", "end do", "print *, total"],
            loop,
            ["!$omp parallel do num_threads(2)", *loop],
        ]
        return self.rng.choice(choices)

    def update(self, scope: Scope) -> list[str]:
        low, high = self.section()
        (name,) = self.pick(scope, 1)
        item = name + self.rng.choice(["", f"({low}:{high})"])
        direction = self.rng.choice(["to", "from"])
        # While it reports copies, libomptarget 22 may hang in an update of a device's descriptor.
        if name not in ("statics", "long", "shared"):
            direction = "from"
        return [f"!$omp target update {direction}({item})"]

    def data(self, scope: Scope) -> list[str]:
        (name,) = self.pick(scope, 1)
        body = self.block(replace(scope, present=(*scope.present, name)))
        if self.rng.random() < 0.6:
            start = f"!$omp target data map({self.rng.choice(['to', 'tofrom'])}: {name})"
            return [start, "continue", *body, "!$omp end target data"]
        end = f"!$omp target exit data map({self.rng.choice(['from', 'release'])}: {name})"
        return [f"!$omp target enter data map(to: {name})", *body, end]

    def middle(self, scope: Scope) -> list[str]:
        """An implicit map of a whole array finds the section that is present."""
        low, high = self.section()
        loop = [f"do i = {low}, {high}", "statics(i) = iand(statics(i) + i, 1023)", "end do"]
        if "statics" in scope.present or "statics" not in scope.arrays:
            return []
        start = [f"!$omp target data map(tofrom: statics({low}:{high}))", "!$omp target"]
        return [*start, *loop, "!$omp end target", "!$omp end target data"]

    def control(self, scope: Scope) -> list[str]:
        if self.rng.random() < 0.35:
            arms = [*self.block(scope), "else", *self.block(scope)]
            return [self.condition(), "if (flag) then", *arms, "end if"]
        leave = [self.condition(), "if (flag) exit"] * (self.rng.random() < 0.2)
        start = f"do k{scope.depth} = 1, {self.rng.choice([0, 2, 3, 4])}"
        return [start, *self.block(scope), *leave, "end do"]

    def argument(self, name: str) -> str:
        return name if self.rng.random() < 0.7 else f"{name}(1:{LEAST})"

    def call(self, scope: Scope) -> list[str]:
        a, b = self.rng.sample(scope.passable, 2)
        chance = self.rng.random()
        if chance < 0.12:
            return [f"call {self.rng.choice(['outside_host', 'outside_region'])}({a})"]
        if chance < 0.25:
            return [f"call compare({a}, {self.rng.choice([a, b])})"]
        if chance < 0.32 and scope.is_run:
            return [f"call {self.callee()}(long({self.rng.randint(2, 70)}:140), long(151:))"]
        return [f"call {self.callee()}({self.argument(a)}, {self.argument(b)})"]

    def callee(self) -> str:
        return f"sub{self.rng.randrange(len(self.subroutines))}"

    def rebind(self, scope: Scope) -> list[str]:
        """Changes which memory a name stands for."""
        if not scope.is_run or {"heap", "other", "p", "q"} & set(scope.present):
            return []
        length = self.rng.choice([LEAST, 150, 300])
        fill = ["do i = 1, size(heap)", "heap(i) = i", "end do"]
        again = ["deallocate(heap)", f"allocate(heap({length}){self.rng.choice(['', ', stat=j'])})"]
        swap = ["r => p", "p => q", "q => r"]
        moves = [("heap", "spare"), ("other", "heap"), ("spare", "other")]
        choices: list[list[str]] = [[]]
        if {"heap", "other"} & set(scope.arrays):
            rest = ["!$omp target", "do i = 10, size(heap)", *fill[1:], "!$omp end target"]
            choices += [
                [*again, *fill],
                [*again, "!$omp target", *fill, "!$omp end target"],
                [*again, "heap(1:9) = 5", *rest],
                [f"heap = [(i, i = 1, {length})]"],
                ["heap = other"],
                [f"call move_alloc({a}, {b})" for a, b in moves],
            ]
        if {"p", "q"} & set(scope.arrays):
            choices += [swap, swap, ["do j = 1, 3", *swap, "p(j) = q(j + 1)", "end do"]]
        return self.rng.choice(choices)

    def temporary(self, scope: Scope) -> list[str]:
        name = f"inner{scope.depth}"
        body = self.block(replace(scope, arrays=(*scope.arrays[:2], name)))
        declaration = f"integer :: {name}({LEAST} + mod(ticks, 3))"
        return ["block", declaration, f"{name} = 4", *body, "end block"]

    def block(self, scope: Scope, length: int = 3) -> list[str]:
        scope = replace(scope, depth=scope.depth + 1)
        nests = scope.depth < 3
        kinds: dict[Callable[[Scope], list[str]], float] = {
            self.region: 8,
            self.reduction: 1,
            self.grid: 1,
            self.host: 5,
            self.update: 0.7,
            self.middle: 0.2,
            self.rebind: 1.5,
            self.call: 3 * bool(self.subroutines),
            self.data: 1 * nests,
            self.control: 3 * nests,
            self.temporary: 0.4 * nests,
        }
        count = self.rng.randint((length + 1) // 2, length)
        chosen = self.rng.choices(list(kinds), list(kinds.values()), k=count)
        return [line for kind in chosen for line in kind(scope)]

    def add_subroutine(self) -> None:
        rng = self.rng
        shapes = [rng.choice([f"({LEAST})", "(:)"]) for _ in range(2)]
        is_automatic = rng.random() < 0.5
        scope = Scope(("x", "y", "own", "shared", "moved"), ("x", "y", "own"), depth=1)
        if rng.random() < 0.3:
            body = [line for _ in range(2) for line in self.host(scope)]
        else:
            body = self.block(scope)
        lines = [
            f"subroutine sub{len(self.subroutines)}(x, y)",
            f"integer :: x{shapes[0]}, y{shapes[1]}",
            "integer :: own(size(x))" if is_automatic else "integer, allocatable :: own(:)",
            *LOCALS,
            *([] if is_automatic else [f"allocate(own({LEAST}))"]),
            "own = 2",
            *body,
            "end subroutine",
        ]
        self.subroutines.append("\n".join(lines))


LOCALS = ["integer :: i, j, k1, k2, total, token", "logical :: flag", "character(20) :: text"]

# For each variable: what declares it, and what gives it its first value.
IN_MODULE = {
    "shared": ("integer :: shared(150)", "shared = 1"),
    "moved": ("integer, allocatable :: moved(:)", "allocate(moved(300), source=2)"),
    "fixed": ("integer :: fixed(9, 12)", "fixed = 3"),
    "plane": ("integer, allocatable :: plane(:, :)", "allocate(plane(9, 12))\nplane = 4"),
}
IN_RUN = {
    "statics": ("integer :: statics(70)", "statics = 5"),
    "long": ("integer :: long(300)", "long = 6"),
    "heap": ("integer, allocatable :: heap(:), spare(:)", "allocate(heap(150))\nheap = 7"),
    "other": ("integer, allocatable :: other(:)", "allocate(other(70), source=8)"),
    "p": ("integer, target :: left(150)\ninteger, pointer :: p(:), r(:)", "left = 9\np => left"),
    "q": ("integer, pointer :: q(:)", "allocate(q(70))\nq = 10"),
    "record%part": (
        "type holder\ninteger, allocatable :: part(:)\nend type\ntype(holder) :: record",
        "allocate(record%part(70))\nrecord%part = 11",
    ),
}
HELPERS = {
    "compare": """
subroutine compare(x, y)
  integer :: x(70), y(70), i, total
  total = 0
  !$omp target map(tofrom: total)
  do i = 1, 70
    total = total + ieor(x(i), y(71 - i))
  end do
  !$omp end target
  print *, total
end subroutine""",
}


def generate(seed: int) -> str:
    """Gives the module `program_SEED`."""
    generator = Generator(random.Random(seed))
    for _ in range(generator.rng.randint(0, 2)):
        generator.add_subroutine()
    passable = tuple(generator.rng.sample(list(IN_RUN), 3))
    arrays = (*passable, generator.rng.choice(["shared", "moved"]))
    body = generator.block(Scope(arrays, passable, is_run=True), length=5)

    words = set(re.findall(r"[\w%]+", " ".join(body)))
    subroutines = []
    for number, text in reversed(list(enumerate(generator.subroutines))):
        if f"sub{number}" in words:
            subroutines.append(text)
            words.update(re.findall(r"\w+", text))
    used = {name: lines for name, lines in (IN_MODULE | IN_RUN).items() if name in words}
    return "\n".join(
        [
            f"module program_{seed}\nimplicit none\ninteger :: ticks = 0",
            *(used[name][0] for name in used if name in IN_MODULE),
            "contains",
            *(text for name, text in HELPERS.items() if name in words),
            *subroutines,
            "subroutine run()",
            *LOCALS,
            *(used[name][0] for name in used if name in IN_RUN),
            *(start for _, start in used.values()),
            *body,
            *(f"print *, {name}" for name in used if generator.rng.random() < 0.8),
            "end subroutine\nend module",
        ]
    )
