"""Gives random budgets to the programs of graph.py, and holds `fit` to its promises.

- A program prints the same bits as under stock MLIR, and leaks nothing.
- A budget at or above the peak that `fit=min` reaches is met. One below is met or refused.
- The allocator's own count never exceeds the budget.
- The iterations in the output stay within `extra-work`.
- A program that fits is not changed.
"""

import argparse
import collections
import functools
import multiprocessing
import random
import re
import shlex
import shutil
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import work
from differential import SCRIBBLING
from graph import Graph, choose_form
from graph_callers import SEPARATOR, write_main
from running import Failure, execute, get_library, run, run_cached

BATCH = 20
# With the share of batches that get each.
OPTIONS = {
    "across-calls=false": 0.05,
    "across-iterations=false": 0.05,
    "alignment=8": 0.1,
    "copy-results=false": 0.05,
    "effort=0": 0.05,
    "elide-copies=false": 0.1,
    "in-place=false": 0.1,
    "reorder=true": 0.1,
    "reuse-results=false": 0.05,
    "split-lifetimes=false": 0.1,
}
TARGETS = {"memref": 0.8, "openmp": 0.18, "cuda": 0.02}
DEFAULT_EXTRA_WORK = 10
# The caller's own malloc of a workspace takes this much more, for alignment.
WORKSPACE_PADDING = 64


@dataclass(frozen=True)
class Setting:
    target: str
    options: tuple
    level: int
    has_frees: bool
    # Otherwise @main is added after the pipeline, which then need not plan the batch as a whole.
    has_callers: bool

    def command(self, *flags):
        options = f"--pipeline-options={' '.join(self.options)}"
        return ["devmem-run", f"--target={self.target}", options, *flags]


@dataclass(frozen=True)
class Budget:
    """`size` is None for min. `share` places it between that peak, at 0, and the unfitted, at 1."""

    share: float | None = None
    extra_work: int | None = None
    size: int | None = None

    @property
    def attributes(self):
        fit = f'devmem.fit = "{"min" if self.size is None else self.size}"'
        return [fit] + [f'devmem.extra_work = "{self.extra_work}"'] * (self.extra_work is not None)

    @property
    def limit(self):
        is_default = self.extra_work is None and self.size is None
        return DEFAULT_EXTRA_WORK if is_default else self.extra_work


def choose_setting(batch, arguments):
    choices = random.Random(f"setting {batch}")
    target = choices.choices(list(TARGETS), list(TARGETS.values()))[0]
    target = arguments.target or (list(TARGETS)[batch] if batch < 2 else target)
    options = [name for name, share in OPTIONS.items() if choices.random() < share]
    if target == "openmp":
        options.append(f"pool={choices.choice(['caching', 'naive', 'none'])}")
    level = 3 if choices.random() < 0.03 or arguments.optimize else 0
    has_frees, has_callers = choices.random() < 0.25, choices.random() < 0.03 or target == "cuda"
    return Setting(target, (*options, *arguments.option), level, has_frees, has_callers)


def choose_budget(seed):
    choices = random.Random(f"budget {seed}")
    shares = [None, 0, choices.random() ** 2, 1 + choices.choice([0, 1e-3, 1]), -choices.random()]
    share = choices.choices(shares, [55, 10, 27, 5, 3])[0]
    return Budget(share, choices.choice([None] * 6 + [0, 1, 5, 30, 100, 400]))


class Check:
    """Runs some graphs together. `last` is the command and the input that a failure is about."""

    def __init__(self, graphs, setting, cache):
        self.graphs, self.setting, self.cache = graphs, setting, cache
        self.tally = collections.Counter()
        self.last = None

    def devmem(self, flags, text, may_refuse=False):
        self.last = self.setting.command(*flags), text
        environment = dict(SCRIBBLING)
        if self.setting.target == "cuda":
            build = Path(shutil.which("devmem-run")).resolve().parents[1]
            environment["LD_LIBRARY_PATH"] = str(build / "test/fake-cuda")
        status, output, errors = execute(*self.last, environment)
        # With or without fit, a buffer that has several frees is not planned.
        fair = "(?!.*takes a workspace, but)" * self.setting.has_frees
        head = re.search(f"(warning|error): {fair}.*", errors)
        if head and not (may_refuse and re.search("cannot fit|to align them", head[0])):
            kind = re.sub(r"0x\w+|\d+", "N", head[0])[:80]
            raise Failure(kind, errors[head.start() :][:1500])
        if status and not head:
            start = errors.find("Assertion `") if "Assertion `" in errors else -1500
            raise Failure(f"devmem-run ends with status {status}", errors[start:][:1500])
        return output, errors

    def write(self, graphs, budgets):
        text = "".join(g.functions(budgets[g].attributes if budgets else ()) for g in graphs)
        text += write_main(graphs) if self.setting.has_callers else ""
        return choose_form(text, has_frees=self.setting.has_frees)

    def compile(self, graphs, budgets, may_refuse=False):
        """Gives the output, the diagnostics, and the metrics of each graph's Fit remarks."""
        flags = ["--emit=pipeline", "--remarks-filter=devmem"]
        output, errors = self.devmem(flags, self.write(graphs, budgets), may_refuse)
        metrics = {graph: [] for graph in graphs}
        for graph in graphs:
            for line in re.findall(rf"\] Fit \|.*Function={graph.name[1:]} \|(.*)", errors):
                metrics[graph].append({k: float(v) for k, v in re.findall(r'(\w+)="?(\d+)', line)})
        return output, errors, metrics

    def settle_budgets(self):
        """Gives the budgets with their sizes, and the graphs that fit as they are."""
        budgets = {graph: choose_budget(graph.seed) for graph in self.graphs}
        sized = [graph for graph in self.graphs if budgets[graph].share is not None]
        fitting = []
        for graph, remarks in self.compile(sized, budgets)[2].items() if sized else ():
            least, most = (peak_of(graph, remarks, key) for key in ("Peak", "PeakBefore"))
            if least > most:
                raise Failure("fit=min raises the peak", f"from {most} to {least}", [graph.seed])
            share, extra_work = budgets[graph].share, budgets[graph].extra_work
            size = least + int(share * (least / 2 if share < 0 else most - least + (share > 1)))
            budgets[graph] = Budget(share, extra_work, max(size, 1))
            if size < least and self.is_refused(graph, budgets):
                budgets[graph] = Budget(0, extra_work, least)
            fitting += [graph] * (size >= most)
        return budgets, fitting

    def is_refused(self, graph, budgets):
        errors = self.compile([graph], budgets, may_refuse=True)[1]
        sizes = re.search(r"cannot fit \S+ in (\d+) bytes: .* (\d+) bytes", errors)
        if sizes and not budgets[graph].size == int(sizes[1]) < int(sizes[2]):
            raise Failure("a refusal gives the wrong sizes", sizes[0], [graph.seed])
        self.tally["refused below min"] += bool(sizes)
        return bool(sizes) or "to align them" in errors

    def check_changes(self, output, budgets, fitting):
        """Only the memref target leaves linalg ops and their buffers as they can be counted."""
        fitted = self.last
        plain = self.compile(self.graphs, None)[0]
        self.last = fitted
        before, after = (work.Counter(run(["mlir-opt", *work.FLAGS], t)) for t in (plain, output))
        for graph in self.graphs:
            if graph in fitting:
                self.tally["fit already"] += 1
                old, new = (
                    [f for name, f in c.functions.items() if re.match(rf"{graph.name}(_|$)", name)]
                    for c in (before, after)
                )
                if old != new:
                    raise Failure("a program that fits is changed", "", [graph.seed])
            # An argument's extent has no bound, so fit can only guess the work that depends on it.
            is_known = all(value.is_static for value, _ in graph.arguments)
            limit = budgets[graph].limit
            if limit is not None and is_known and not graph.has_unknown_trips:
                old, new = (c.count(graph.name, graph.bound).iterations for c in (before, after))
                self.tally["had their work counted"] += 1
                if new * 100 > old * (100 + limit):
                    details = f"{old} iterations became {new}, with a limit of {limit}%"
                    raise Failure("there is too much extra work", details, [graph.seed])

    def execute(self, output, budgets):
        """Gives each call's output and statistics."""
        flags = [f"-O{self.setting.level}", "--fail-on-leak", "--stats-function=measured"]
        if self.setting.has_callers:
            text = self.write(self.graphs, budgets)
        else:
            main = choose_form(write_main(self.graphs, is_placed=True), has_frees=True)
            end = output.rindex("}")
            text = output[:end] + main + output[end:]
        fitted = self.last
        printed, errors = self.devmem(flags, text)
        self.last = self.last[0], self.last[1] if self.setting.has_callers else fitted[1]
        peaks = re.findall(r"stats measured#.* peak-bytes=(\d+)", errors)
        outputs = printed.split(f"{SEPARATOR}\n")[:-1]
        return zip(outputs, map(int, peaks), strict=True)

    def allowance(self, graph, budget, remarks, errors):
        """The allocator counts all memories together."""
        size = peak_of(graph, remarks, "Peak") if budget.size is None else budget.size
        if self.setting.target == "cuda":
            arenas = re.findall(rf"Function={graph.name[1:]}\b.*Memory=(.*)", errors)
            return size * len({"host", *arenas})
        if graph.has_workspace:
            return size + WORKSPACE_PADDING + graph.result_bytes * self.setting.has_callers
        return size

    def run(self):
        text = "".join(graph.functions() for graph in self.graphs) + write_main(self.graphs)
        expected = run_cached(choose_form(text, is_oracle=True), self.cache)
        budgets, fitting = self.settle_budgets()
        output, errors, metrics = self.compile(self.graphs, budgets)
        if self.setting.target == "memref":
            self.check_changes(output, budgets, fitting)
        calls = [graph for graph in self.graphs for _ in graph.calls]
        expected = expected.split(f"{SEPARATOR}\n")[:-1]
        results = self.execute(output, budgets)
        for graph, wanted, (printed, peak) in zip(calls, expected, results, strict=True):
            if printed != wanted:
                details = f"got {printed.split()[-4:]}, and not {wanted.split()[-4:]}"
                raise Failure("the output differs", details, [graph.seed])
            if peak > (allowed := self.allowance(graph, budgets[graph], metrics[graph], errors)):
                details = f"the allocator counts {peak} bytes, and may count {allowed}"
                raise Failure("the budget is exceeded", details, [graph.seed])
        for remarks in metrics.values():
            loops, repeats = (any(r.get(key) for r in remarks) for key in ("Loops", "Repeats"))
            self.tally.update({"got a loop": loops, "got a repeat": repeats})
            self.tally["got either"] += loops or repeats

    def find_failure(self):
        try:
            self.run()
        except Failure as failure:
            failure.last = self.last
            return failure
        return None


def peak_of(graph, remarks, key):
    if not remarks:
        raise Failure("fit makes no remark", "", [graph.seed])
    return int(max(remark[key] for remark in remarks))


def isolate(graphs, setting, tally, cache=None):
    """Gives the smallest parts that fail, each with its failure."""
    check = Check(graphs, setting, cache)
    if not (failure := check.find_failure()):
        tally.update(check.tally)
        return []
    suspects = [graph for graph in graphs if graph.seed in failure.seeds]
    first = suspects or graphs[: len(graphs) // 2]
    parts = [first, [graph for graph in graphs if graph not in first]] if len(graphs) > 1 else []
    return [found for part in parts for found in isolate(part, setting, tally)] or [
        (graphs, failure)
    ]


def reduce(graph, setting, failure):
    """Leaves out steps for as long as the program fails in the same way."""
    for path in sorted(graph.paths, key=lambda path: (len(path), [-n for n in path])):
        if path in graph.paths:
            smaller = Graph(graph.seed, graph.is_serial, set(graph.paths) - {path})
            found = Check([smaller], setting, None).find_failure()
            if found and found.kind == failure.kind:
                graph, failure = smaller, found
    return graph, failure


def report(graphs, setting, failure, arguments):
    if arguments.reduce and len(graphs) == 1 and failure.last:
        graph, failure = reduce(graphs[0], setting, failure)
        command, text = failure.last
        if "@main" not in text and "--emit=pipeline" not in command:
            text += choose_form(write_main([graph]), has_frees=setting.has_frees)
        comment = re.sub("(?m)^", "// ", f"{shlex.join(command)}\n{failure}")
        (arguments.reduce / f"graph{graph.seed}.mlir").write_text(f"{comment}\n{text}")
    print(f"seeds {[graph.seed for graph in graphs]}, {setting}: {failure}", flush=True)


def passes_a_buffer_twice(graph):
    buffers = [passed.buffer for _, passed in graph.arguments if passed.buffer.is_writable]
    return len(set(buffers)) < len(buffers)


def run_batch(arguments, seeds):
    setting, tally = choose_setting(seeds[0] // BATCH, arguments), collections.Counter()
    graphs = [Graph(seed, setting.target != "cuda") for seed in seeds]
    # Without it, a function with a workspace rightly warns that its callees allocate.
    if any(graph.has_workspace for graph in graphs):
        options = tuple(option for option in setting.options if option != "across-calls=false")
        setting = replace(setting, options=options)
    # Only callers in the module may pass a buffer twice that is written.
    apart = [graph for graph in graphs if setting.has_callers or passes_a_buffer_twice(graph)]
    # Callers may allocate for all their graphs at once.
    groups = [([graph], replace(setting, has_callers=True)) for graph in apart]
    if len(apart) < len(graphs):
        groups.append(([graph for graph in graphs if graph not in apart], setting))
    for group, own in groups:
        for part, failure in isolate(group, own, tally, arguments.cache):
            report(part, own, failure, arguments)
            tally["failed"] += len(part)
    return tally


def parse_arguments():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=BATCH)
    parser.add_argument("--jobs", type=int, default=1, help="how many batches run at once")
    parser.add_argument("--target", choices=TARGETS, help="for every batch")
    parser.add_argument("--option", action="append", default=[], help="for every pipeline")
    parser.add_argument("--optimize", action="store_true", help="run every batch at -O3")
    parser.add_argument("--reduce", type=Path, help="a folder for small forms of what fails")
    parser.add_argument("--cache", type=Path, help="a folder for the oracle's output")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    for folder in filter(None, (arguments.reduce, arguments.cache)):
        folder.mkdir(parents=True, exist_ok=True)
    first, end = arguments.first, arguments.first + arguments.count
    # A seed keeps its options, however the seeds are divided among runs.
    starts = range(first - first % BATCH, end, BATCH)
    batches = [range(max(first, start), min(end, start + BATCH)) for start in starts]
    get_library()
    tally = collections.Counter()
    with multiprocessing.get_context("fork").Pool(arguments.jobs) as pool:
        for counts in pool.imap_unordered(functools.partial(run_batch, arguments), batches):
            tally.update(counts)
    failed = tally.pop("failed", 0)
    print(f"{arguments.count} programs, {failed} failed")
    for what, count in sorted(tally.items()):
        print(f"{count} {what}")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
