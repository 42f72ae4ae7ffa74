"""Writes the kernels of kernels.py as a program that prints a hash for each."""

import itertools

from kernels import ARGUMENT, BLOCKS, MAX_DEPTH, MAX_TRIPS, THREADS, Access, Branch, Loop

SPACE = "#gpu.address_space<workgroup>"
TABLE = "memref<16xi32>"
# The attribute keeps it from taking the next line's result for an operand.
COMMIT = "nvgpu.device_async_create_group {alone}"
REINTERPRET = "builtin.unrealized_conversion_cast"
# A barrier that is shown to the planner, and that the kernel does not have.
IMAGINED_BARRIER = "gpu.barrier {imagined}"


def get_type(buffer, is_dynamic=False):
    return f"memref<{'?' if is_dynamic else buffer.size}xi{buffer.bits}, {SPACE}>"


def get_strided_type(buffer, space="3"):
    return f"memref<{buffer.size}xi{buffer.bits}, strided<[1], offset: ?>, {space}>"


class Writer:
    """Each thread mixes what it reads into a hash of its own, and writes that hash.

    Stock MLIR gives an allocation no workgroup memory. One that is named in
    `by_hand` is an attribution instead, with a part for each iteration.
    """

    def __init__(self, kernel, by_hand, imagines_barriers):
        self.kernel, self.by_hand = kernel, by_hand
        self.imagines_barriers = imagines_barriers
        self.lines, self.attributions, self.helpers = [], [], set()
        self.names, self.counters = itertools.count(), ["%c0"]
        # Whether the region may have several blocks.
        self.takes_blocks = True
        self.barrier = "nvvm.barrier" if kernel.seed % 7 == 0 else "gpu.barrier"
        self.pointers = {}
        self.lines += [f"%c{number} = arith.constant {number} : index" for number in range(13)]
        self.lines += [
            "%t = gpu.thread_id x",
            "%block = gpu.block_id x",
            "%threads = gpu.block_dim x",
            "%c31 = arith.constant 31 : i32",
            "%first = arith.muli %block, %threads : index",
            "%own = arith.addi %first, %t : index",
            f"%group = {COMMIT}",
        ]
        for buffer in kernel.buffers:
            if buffer.kind == "attribution":
                self.attributions.append(f"%{buffer.name}: {get_type(buffer)}")
                self.hide(buffer)
        self.write_body(kernel.body)

    def define(self, text):
        name = f"%v{next(self.names)}"
        self.lines.append(f"{name} = {text}")
        return name

    def compute(self, op, left, right, type="index"):
        return self.define(f"arith.{op} {left}, {right} : {type}")

    def write_body(self, body):
        for statement in body:
            if self.imagines_barriers:
                self.lines.append(IMAGINED_BARRIER)
            if isinstance(statement, Access):
                self.write_access(statement)
            elif isinstance(statement, Branch):
                self.write_branch(statement)
            elif isinstance(statement, Loop):
                self.write_loop(statement)
            else:
                self.write_simple(statement)

    def write_region(self, opening, write, closing="}", takes_blocks=False):
        outer, self.takes_blocks = self.takes_blocks, takes_blocks
        self.lines.append(opening)
        write()
        self.lines.append(closing)
        self.takes_blocks = outer

    def write_blocks(self, write):
        if self.takes_blocks:
            write()
        else:
            self.write_region("scf.execute_region {", write, "scf.yield }", takes_blocks=True)

    def write_test(self, test):
        if test.startswith("loaded"):
            index = "%block" if test == "loaded" else "%t"
            entry = self.define(f"memref.load %in[{index}] : {TABLE}")
            entry = self.define(f"arith.index_cast {entry} : i32 to index")
            return self.compute("cmpi eq,", self.compute("remui", entry, "%c3"), "%c1")
        if test == "odd threads":
            return self.compute("cmpi eq,", self.compute("remui", "%t", "%c2"), "%c1")
        predicate, left, right = {
            "argument": ("eq", "%n", f"%c{ARGUMENT}"),
            "not argument": ("ne", "%n", f"%c{ARGUMENT}"),
            "block": ("eq", "%block", "%c0"),
            "first": ("eq", self.counters[-1], "%c0"),
            "later": ("ne", self.counters[-1], "%c0"),
            "all threads": ("ult", "%t", "%threads"),
            "low threads": ("ult", "%t", "%c2"),
        }[test]
        return self.compute(f"cmpi {predicate},", left, right)

    def write_branch(self, branch):
        flag = self.write_test(branch.test)
        first, second = (lambda body=body: self.write_body(body) for body in branch.bodies)
        if branch.form == "if":
            self.write_region(f"scf.if {flag} {{", first)
            if branch.bodies[1]:
                self.write_region("else {", second)
        elif branch.form == "switch":
            case = self.define(f"arith.index_castui {flag} : i1 to index")
            self.write_region(f"scf.index_switch {case} case 1 {{", first, "scf.yield }")
            self.write_region("default {", second, "scf.yield }")
        else:
            label = f"^branch{next(self.names)}"

            def write():
                self.lines.append(f"cf.cond_br {flag}, {label}a, {label}b\n{label}a:")
                first()
                self.lines.append(f"cf.br {label}\n{label}b:")
                second()
                self.lines.append(f"cf.br {label}\n{label}:")

            self.write_blocks(write)

    def write_loop(self, loop):
        if loop.trips == "thread":
            trips = self.compute("remui", "%t", f"%c{MAX_TRIPS}")
        elif loop.trips == "none":
            trips = self.compute("subi", "%n", f"%c{ARGUMENT}")
        else:
            trips = "%n" if loop.trips == "argument" else f"%c{loop.trips}"
        number = next(self.names)
        i, label = f"%i{number}", f"^loop{number}"

        def body():
            self.counters.append(i)
            self.write_body(loop.bodies[0])
            self.counters.pop()

        def go_on(terminator):
            body()
            self.lines.append(terminator.format(self.compute("addi", i, "%c1")))

        def write_cycle():
            self.lines.append(f"cf.br {label}(%c0 : index)\n{label}({i}: index):")
            flag = self.compute("cmpi ult,", i, trips)
            self.lines.append(f"cf.cond_br {flag}, {label}body, {label}end\n{label}body:")
            go_on(f"cf.br {label}({{}} : index)\n{label}end:")

        if loop.form == "cf":
            self.write_blocks(write_cycle)
        elif loop.form == "while":
            self.lines.append(f"scf.while ({i}a = %c0) : (index) -> index {{")
            flag = self.compute("cmpi ult,", f"{i}a", trips)
            opening = f"scf.condition({flag}) {i}a : index }} do {{ {label}({i}: index):"
            self.write_region(opening, lambda: go_on("scf.yield {} : index"))
        elif loop.form == "affine" and isinstance(loop.trips, int):
            self.write_region(f"affine.for {i} = 0 to {loop.trips} {{", body)
        else:
            self.write_region(f"scf.for {i} = %c0 to {trips} step %c1 {{", body)

    def write_simple(self, statement):
        buffer = statement.buffer
        if statement.kind == "allocate":
            self.write_allocation(buffer)
            self.hide(buffer)
        elif statement.kind == "free":
            if buffer.name not in self.by_hand:
                self.lines.append(f"memref.dealloc %{buffer.name} : {get_type(buffer)}")
        elif statement.kind == "exit":
            label, end = f"^exit{next(self.names)}", self.get_terminator()
            flag = self.write_test(statement.test)
            self.lines.append(
                f"cf.cond_br {flag}, {label}, {label}not\n{label}: {end}\n{label}not:"
            )
        else:
            texts = {
                "barrier": self.barrier,
                "commit": COMMIT,
                "wait": "nvgpu.device_async_wait %group",
                "partial wait": "nvgpu.device_async_wait %group {numGroups = 1 : i32}",
            }
            self.lines.append(texts[statement.kind])

    def write_allocation(self, buffer):
        name, type = f"%{buffer.name}", get_type(buffer)
        place = f'loc("k{self.kernel.seed}.{buffer.name}")'
        if buffer.name in self.by_hand:
            part = "%c0"
            for counter in self.counters[1:]:
                part = self.compute("addi", self.compute("muli", part, f"%c{MAX_TRIPS}"), counter)
            whole = f"memref<{MAX_TRIPS**MAX_DEPTH}x{buffer.size}xi{buffer.bits}, {SPACE}>"
            self.attributions.append(f"{name}parts: {whole}")
            self.lines.append(
                f"{name} = memref.subview {name}parts[{part}, 0] [1, {buffer.size}] [1, 1]"
                f" : {whole} to {get_strided_type(buffer, SPACE)}"
            )
        elif buffer.kind == "static":
            self.lines.append(f"{name} = memref.alloc() : {type} {place}")
        else:
            size = self.compute("addi", "%n", f"%c{buffer.size - ARGUMENT}")
            if buffer.kind == "bounded":
                size = self.compute("addi", size, "%block")
                size = self.compute("minui", size, f"%c{buffer.size}")
            dynamic = get_type(buffer, is_dynamic=True)
            whole = self.define(f"memref.alloc({size}) : {dynamic} {place}")
            self.lines.append(f"{name} = memref.cast {whole} : {dynamic} to {type}")

    def get_own(self, buffer):
        is_part = buffer.name in self.by_hand
        return f"%{buffer.name}", get_strided_type(buffer, SPACE) if is_part else get_type(buffer)

    def cast(self, buffer):
        """Upstream lowers selects and calls before it knows the number of a named space."""
        named, plain = get_strided_type(buffer, SPACE), get_strided_type(buffer)
        if buffer in self.pointers:
            return self.define(f"{REINTERPRET} {self.pointers[buffer]} : !llvm.ptr to {plain}")
        value = self.define("memref.cast {} : {} to ".format(*self.get_own(buffer)) + named)
        return self.define(f"memref.memory_space_cast {value} : {named} to {plain}")

    def hide(self, buffer):
        if buffer.is_hidden:
            self.pointers[buffer] = self.define(
                f"{REINTERPRET} {self.cast(buffer)} : {get_strided_type(buffer)} to !llvm.ptr"
            )

    def write_route(self, access):
        """Gives a memref that is the access's buffer, and its type."""
        buffer = access.buffer
        if access.route == "direct" and not buffer.is_hidden:
            return self.get_own(buffer)
        value, strided = self.cast(buffer), get_strided_type(buffer)
        if access.route == "subview":
            value = self.define(
                f"memref.subview {value}[%c0] [{buffer.size}] [1] : {strided} to {strided}"
            )
        elif access.route == "select":
            flag, other = self.write_test(access.test), self.cast(access.other)
            value = self.define(f"arith.select {flag}, {value}, {other} : {strided}")
        elif access.route == "yield":
            flag, other = self.write_test(access.test), self.cast(access.other)
            value = self.define(
                f"scf.if {flag} -> {strided} {{ scf.yield {value} : {strided} }}"
                f" else {{ scf.yield {other} : {strided} }}"
            )
        elif access.route == "call":
            helper = f"@pass{buffer.size}x{buffer.bits}"
            self.helpers.add(
                f"func.func private {helper}(%m: {strided}) -> {strided}"
                f" {{ return %m : {strided} }}"
            )
            value = self.define(f"func.call {helper}({value}) : ({strided}) -> {strided}")
        return value, strided

    def write_access(self, access):
        memref, type = self.write_route(access)
        size = f"%c{access.buffer.size}"
        if access.kind in ("fill", "copy"):
            i = f"%i{next(self.names)}"
            self.write_region(
                f"scf.for {i} = %t to {size} step %threads {{",
                lambda: self.write_element(access, f"{memref}[{i}]", type, i),
            )
            return
        index = "%t"
        if (access.scale, access.shift, access.step) != (1, 0, 0):
            index = self.compute("muli", "%t", f"%c{access.scale}")
            index = self.compute("addi", index, f"%c{access.shift}")
            if access.step:
                step = self.compute("muli", self.counters[-1], f"%c{access.step}")
                index = self.compute("addi", index, step)
            index = self.compute("remui", index, size)
        self.write_element(access, f"{memref}[{index}]", type, index)

    def convert(self, value, source, target):
        if source == target:
            return value
        op = "extui" if source < target else "trunci"
        return self.define(f"arith.{op} {value} : i{source} to i{target}")

    def write_element(self, access, element, type, index):
        bits = access.buffer.bits
        if access.kind == "copy":
            self.define(f"nvgpu.device_async_copy %in[{index}], {element}, 1 : {TABLE} to {type}")
            return
        state = self.define(f"memref.load %out[%own] : {TABLE}")
        added = "%c31"
        if access.kind in ("load", "update"):
            added = self.convert(self.define(f"memref.load {element} : {type}"), bits, 32)
        state = self.compute("addi", self.compute("muli", state, "%c31", "i32"), added, "i32")
        self.lines.append(f"memref.store {state}, %out[%own] : {TABLE}")
        if access.kind == "load":
            return
        value = self.convert(state, 32, bits)
        if access.kind == "atomic":
            self.define(f"memref.atomic_rmw addi {value}, {element} : (i{bits}, {type}) -> i{bits}")
        else:
            self.lines.append(f"memref.store {value}, {element} : {type}")

    def get_terminator(self):
        return "gpu.terminator" if self.kernel.is_launch else "gpu.return"

    def get_parts(self):
        """Gives the kernel's text for the GPU's module, and its launch."""
        name = f"k{self.kernel.seed}"
        workgroup = f"workgroup({', '.join(self.attributions)})" if self.attributions else ""
        body = "\n".join([*self.lines, self.get_terminator()])
        if self.kernel.is_launch:
            return "", (
                "gpu.launch blocks(%bx, %by, %bz) in (%gx = %grid, %gy = %one, %gz = %one)"
                " threads(%tx, %ty, %tz) in (%sx = %width, %sy = %one, %sz = %one)"
                f" {workgroup} {{\n{body}\n}}"
            )
        return (
            f"gpu.func @{name}(%in: {TABLE}, %out: {TABLE}, %n: index) {workgroup} kernel"
            f" {{\n{body}\n}}",
            f"gpu.launch_func @kernels::@{name} blocks in (%grid, %one, %one)"
            f" threads in (%width, %one, %one) args(%in : {TABLE}, %out : {TABLE}, %n : index)",
        )


RUN = f"""
func.func private @run$SEED(%in: {TABLE}, %out: {TABLE}, %n: index) {{
  %one = arith.constant 1 : index
  %grid = arith.constant {BLOCKS} : index
  %width = arith.constant {THREADS} : index
  $LAUNCH
  return
}}"""
MAIN = f"""
func.func private @reset(%table: {TABLE}) {{
  affine.for %i = 0 to 16 {{
    %value = arith.index_cast %i : index to i32
    memref.store %value, %table[%i] : {TABLE}
  }}
  return
}}
func.func private @show(%table: {TABLE}) {{
  %c0 = arith.constant 0 : index
  %all = vector.load %table[%c0] : {TABLE}, vector<{BLOCKS * THREADS}xi32>
  vector.print %all : vector<{BLOCKS * THREADS}xi32>
  call @reset(%table) : ({TABLE}) -> ()
  return
}}
func.func @main() {{
  %n = arith.constant {ARGUMENT} : index
  %in = memref.alloc() : {TABLE}
  %out = memref.alloc() : {TABLE}
  call @reset(%in) : ({TABLE}) -> ()
  call @reset(%out) : ({TABLE}) -> ()
  $CALLS
  return
}}"""
CALL = f"""
  call @run$SEED(%in, %out, %n) : ({TABLE}, {TABLE}, index) -> ()
  call @show(%out) : ({TABLE}) -> ()"""


def make_module(kernels, is_by_hand, imagines_barriers=False):
    """`is_by_hand` is given an allocation's name, such as "k7.b2"."""
    functions, host, calls, helpers = [], [], [], {False: set(), True: set()}
    for kernel in kernels:
        by_hand = {
            buffer.name
            for buffer in kernel.buffers
            if buffer.kind != "attribution" and is_by_hand(f"k{kernel.seed}.{buffer.name}")
        }
        writer = Writer(kernel, by_hand, imagines_barriers)
        function, launch = writer.get_parts()
        functions.append(function)
        host.append(RUN.replace("$SEED", str(kernel.seed)).replace("$LAUNCH", launch))
        calls.append(CALL.replace("$SEED", str(kernel.seed)))
        helpers[kernel.is_launch] |= writer.helpers
    return "\n".join(
        [
            "module attributes {gpu.container_module} {\ngpu.module @kernels {",
            *sorted(helpers[False]),
            *functions,
            "}",
            *sorted(helpers[True]),
            *host,
            MAIN.replace("$CALLS", "".join(calls)),
            "}",
        ]
    )
