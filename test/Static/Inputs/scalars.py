"""Prints a program that hashes what each scalar op gives for operands at the edges of their types.

The op runs on all operands. Where MLIR leaves its result open, that is then not looked at. Only a
division that would be undefined gets other operands.
"""

import itertools
import struct

WIDTHS = {"i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64, "index": 64, "f32": 32, "f64": 64}
FLOATS = ["f32", "f64"]
INTEGERS = [name for name in WIDTHS if name not in FLOATS]
SIZED = INTEGERS[:-1]
NUMBERS = [0.0, -0.0, 0.5, -0.75, 1, 2.5, -128.5, 255.5, 3e9, -(2.0**31), 2.0**63, 1e30]
NUMBERS += [float("inf"), -float("inf"), float("nan")]
COUNT = len(NUMBERS)


def get_bits(type):
    width = WIDTHS[type]
    if type in FLOATS:
        code = "f" if type == "f32" else "d"
        return [int.from_bytes(struct.pack(f"<{code}", x), "little") for x in NUMBERS]
    top = 1 << (width - 1)
    edges = [0, 1, 2, 3, 7, -1, -2, -7, top, top - 1, top + 1, width, width - 1]
    return [x % (2 * top) for x in [*edges, 0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F]]


def get_cases():
    """Each has its operands' type, its result's, and ops that make %r, and perhaps %ok."""
    for t in INTEGERS:
        for op in (
            "addi",
            "subi",
            "muli",
            "andi",
            "ori",
            "xori",
            "maxsi",
            "minsi",
            "maxui",
            "minui",
        ):
            yield t, t, f"%r = arith.{op} %a, %b : {t}"
        for op in ("shli", "shrui", "shrsi"):
            limit = f"%w = arith.constant {WIDTHS[t]} : {t}  %ok = arith.cmpi ult, %b, %w : {t}"
            yield t, t, f"%r = arith.{op} %a, %b : {t}  {limit}"
        for test in ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"):
            yield t, "i1", f"%r = arith.cmpi {test}, %a, %b : {t}"
    for t in INTEGERS[1:]:
        divisor = f"""%zero = arith.constant 0 : {t}  %three = arith.constant 3 : {t}
            %ones = arith.constant -1 : {t}  %least = arith.constant {-(1 << WIDTHS[t] - 1)} : {t}
            %p = arith.cmpi eq, %b, %zero : {t}  %q = arith.cmpi eq, %b, %ones : {t}
            %s = arith.cmpi eq, %a, %least : {t}  %u = arith.andi %q, %s : i1
            %bad = arith.ori %p, %u : i1  %d = arith.select %bad, %three, %b : {t}"""
        for op in ("divsi", "divui", "remsi", "remui", "ceildivsi", "ceildivui", "floordivsi"):
            yield t, t, f"{divisor}  %r = arith.{op} %a, %d : {t}"
    for t in SIZED:
        for op in ("mului_extended", "mulsi_extended"):
            yield t, t, f"%low, %high = arith.{op} %a, %b : {t}  %r = arith.xori %low, %high : {t}"
        yield t, "i1", f"%sum, %r = arith.addui_extended %a, %b : {t}, i1"
        for op in ("absi", "ctlz", "cttz", "ctpop"):
            yield t, t, f"%r = math.{op} %a : {t}"
        for op, (a, r) in itertools.product(("cast", "castui"), ((t, "index"), ("index", t))):
            yield a, r, f"%r = arith.index_{op} %a : {a} to {r}"
    for narrow, wide in itertools.combinations(SIZED, 2):
        yield wide, narrow, f"%r = arith.trunci %a : {wide} to {narrow}"
        for op in ("extsi", "extui"):
            yield narrow, wide, f"%r = arith.{op} %a : {narrow} to {wide}"
    yield "f32", "f64", "%r = arith.extf %a : f32 to f64"
    yield "f64", "f32", "%r = arith.truncf %a : f64 to f32"
    for t in FLOATS:
        yield from get_float_cases(t)


def get_float_cases(t):
    for op in ("addf", "subf", "mulf", "divf", "remf", "maximumf", "minimumf"):
        yield t, t, f"%r = arith.{op} %a, %b : {t}"
    for op in ("maxnumf", "minnumf"):
        yield t, t, f"%r = arith.{op} %a, %b : {t}  %ok = arith.cmpf une, %a, %b : {t}"
    for op in ("copysign", "powf", "atan2"):
        yield t, t, f"%r = math.{op} %a, %b : {t}"
    yield t, t, f"%r = math.fma %a, %b, %a : {t}"
    yield t, t, f"%r = arith.negf %a : {t}"
    for op in ("absf", "rsqrt", "roundeven", "round", "floor", "exp", "tanh", "erf"):
        yield t, t, f"%r = math.{op} %a : {t}"
    for op in ("isnan", "isfinite"):
        yield t, "i1", f"%r = math.{op} %a : {t}"
    yield t, t, f"%sin, %cos = math.sincos %a : {t}  %r = arith.subf %sin, %cos : {t}"
    tests = itertools.product("ou", ("eq", "ne", "lt", "le", "gt", "ge"))
    for test in ("ord", "uno", *map("".join, tests)):
        yield t, "i1", f"%r = arith.cmpf {test}, %a, %b : {t}"
    for i, sign in itertools.product(SIZED[1:], "su"):
        yield i, t, f"%r = arith.{sign}itofp %a : {i} to {t}"
        end = 2.0 ** (WIDTHS[i] - (sign == "s"))
        inside = f"""%from = arith.constant {-end if sign == "s" else 0:f} : {t}
            %end = arith.constant {end:f} : {t}  %p = arith.cmpf oge, %a, %from : {t}
            %q = arith.cmpf olt, %a, %end : {t}  %ok = arith.andi %p, %q : i1"""
        yield t, i, f"%r = arith.fpto{sign}i %a : {t} to {i}  {inside}"


def widen(type):
    """Makes %wide of %r. All NaNs count as one."""
    if type == "index":
        return "%wide = arith.index_castui %r : index to i64"
    if type not in FLOATS:
        return f"%wide = arith.{'bitcast' if type == 'i64' else 'extui'} %r : {type} to i64"
    return f"""%long = arith.{"extf" if type == "f32" else "bitcast"} %r : {type} to f64
        %bits = arith.bitcast %long : f64 to i64  %nan = arith.cmpf uno, %r, %r : {type}
        %wide = arith.select %nan, %prime, %bits : i64"""


def write_case(number, type, result, ops):
    table = f"memref<{COUNT}x{type}>"
    return f"""func.func private @case{number}() {{
  %c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index
  %count = arith.constant {COUNT} : index  %all = arith.constant {COUNT**2} : index
  %prime = arith.constant 1099511628211 : i64  %shift = arith.constant 29 : i64
  %table = memref.get_global @{type}_edges : {table}
  %hash = scf.for %k = %c0 to %all step %c1 iter_args(%old = %prime) -> i64 {{
    %i = arith.divui %k, %count : index  %j = arith.remui %k, %count : index
    %a = memref.load %table[%i] : {table}  %b = memref.load %table[%j] : {table}
    {ops}  {"" if "%ok" in ops else "%ok = arith.constant true"}
    {widen(result)}
    %seen = arith.select %ok, %wide, %shift : i64  %mixed = arith.xori %old, %seen : i64
    %upper = arith.shrui %mixed, %shift : i64  %spread = arith.addi %mixed, %upper : i64
    %new = arith.muli %spread, %prime : i64
    scf.yield %new : i64
  }}
  vector.print str "{" ".join(ops.split("%r = ")[-1].split()[:2])} {type} {result}: "
  vector.print %hash : i64
  return
}}"""


for name in WIDTHS:
    form = "0x{:X}" if name in FLOATS else "{}"
    signed = [x - (1 << 64) if name == "index" and x >> 63 else x for x in get_bits(name)]
    elements = ", ".join(form.format(x) for x in signed)
    print(f'memref.global "private" @{name}_edges : memref<{COUNT}x{name}> = dense<[{elements}]>')
cases = list(get_cases())
print(*(write_case(number, *case) for number, case in enumerate(cases)), sep="\n")
calls = "".join(f"  call @case{number}() : () -> ()\n" for number in range(len(cases)))
print(f"func.func @main() -> i32 {{\n{calls}  %0 = arith.constant 0 : i32  return %0 : i32\n}}")
