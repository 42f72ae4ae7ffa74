# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# ruff: noqa: SIM905
"""Compiles each scalar operation for the host and to PTX, and compares the results.

The host's math library is the reference for libdevice's functions.
"""

import argparse
import ctypes
import itertools
import math
import os
import random
import struct
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

THREADS = 512
# Each thread has a slot of this size in each of three inputs and one output.
SLOT = 16
INTEGERS = {"i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64, "i128": 128}
REALS = {"half": 16, "bfloat": 16, "float": 32, "double": 64}
BITS = INTEGERS | REALS


class Case(NamedTuple):
    """`code` computes %r from %a, %b and %c. "@LIB" stands for a math library's prefix."""

    source: str
    result: str
    code: str
    lanes: int = 1
    ulps: int = 0
    ignores_zero_sign: bool = False


def vector(scalar, lanes):
    return scalar if lanes == 1 else f"<{lanes} x {scalar}>"


def call(t, name, count, extra=""):
    arguments = ", ".join(f"{t} %{x}" for x in "abc"[:count])
    return f"%r = call {t} @{name}({arguments}{extra})"


def integer_cases(s, lanes):
    t, bits = vector(s, lanes), BITS[s]

    def constant(value):
        return f"splat ({s} {value})" if lanes > 1 else value

    codes = [f"%r = {op} {t} %a, %b" for op in "add sub mul and or xor".split()]
    codes += [call(t, f"llvm.{op}", 2) for op in "smin smax umin umax".split()]
    if bits > 1:
        for op in "udiv sdiv urem srem".split():
            divisor = f"%x = and {t} %b, {constant(-4)}\n%y = or {t} %x, {constant(1)}"
            codes += [f"{divisor}\n%r = {op} {t} %a, %y", f"%r = {op} {t} %a, {constant(7)}"]
        for op in "shl lshr ashr".split():
            codes += [f"%x = and {t} %b, {constant(bits - 1)}\n%r = {op} {t} %a, %x"]
        codes += [f"%x = lshr {t} %a, {constant(3)}\n%r = and {t} %x, {constant(7)}"]
        codes += [call(t, f"llvm.{op}", 1, ", i1 0") for op in "abs ctlz cttz".split()]
        codes += [call(t, f"llvm.{op}", 1) for op in "ctpop bitreverse".split()]
        codes += [call(t, f"llvm.{op}", 2) for op in "sadd.sat usub.sat".split()]
        codes += [call(t, f"llvm.{op}", 3) for op in "fshl fshr".split()]
    if bits > 8:
        codes += [call(t, "llvm.bswap", 1)]
    for test in "eq ne slt sle sgt sge ult ule ugt uge".split():
        select = f"select {vector('i1', lanes)} %x, {t} %c, {t} %a"
        codes += [f"%x = icmp {test} {t} %a, %b\n%r = {select}"]
    return [Case(s, s, code, lanes) for code in codes]


def real_cases(s, lanes):
    t = vector(s, lanes)
    codes = [f"%r = {op} {t} %a, %b" for op in "fadd fsub fmul fdiv".split()]
    codes += [f"%r = fneg {t} %a"]
    unary = "fabs sqrt floor ceil trunc round roundeven rint"
    codes += [call(t, f"llvm.{op}", 1) for op in unary.split()]
    codes += [call(t, f"llvm.{op}", 2) for op in "minimum maximum copysign".split()]
    for test in "oeq one olt ole ogt oge ord ueq une ult ule ugt uge uno".split():
        select = f"select {vector('i1', lanes)} %x, {t} %c, {t} %a"
        codes += [f"%x = fcmp {test} {t} %a, %b\n%r = {select}"]
    cases = [Case(s, s, code, lanes) for code in codes]
    # Without the instruction, a back end rounds a narrow fma twice.
    cases += [Case(s, s, call(t, "llvm.fma", 3), lanes, ulps=BITS[s] == 16)]
    for op in ["minnum", "maxnum"]:
        cases += [Case(s, s, call(t, f"llvm.{op}", 2), lanes, ignores_zero_sign=True)]
    return cases


def conversion_cases(lanes):
    for s, r in itertools.permutations([t for t in BITS if t != "i128"], 2):
        source, result = vector(s, lanes), vector(r, lanes)
        # LLVM 22 emits wrong PTX for these: they compare with a constant, or lose the sign.
        if (s in REALS and r == "i1") or (s, r) == ("i1", "bfloat"):
            continue
        if s in REALS and r in INTEGERS:
            for op in ["fptosi", "fptoui"]:
                yield Case(s, r, f"%r = call {result} @llvm.{op}.sat({source} %a)", lanes)
            continue
        if s in INTEGERS and r in REALS:
            ops = ["sitofp", "uitofp"]
        elif BITS[s] == BITS[r]:
            ops = []
        elif s in REALS:
            ops = ["fpext" if BITS[s] < BITS[r] else "fptrunc"]
        else:
            ops = ["sext", "zext"] if BITS[s] < BITS[r] else ["trunc"]
        for op in ops:
            code = f"%r = {op} {source} %a to {result}"
            yield Case(s, r, code, lanes, ulps=r == "bfloat" and s != "float")


def memory_cases():
    for t in ["i8", "i16", "i32", "i64", *REALS]:
        ops = "fadd fsub xchg" if t in REALS else "add sub and or xor min max umin umax xchg"
        for op in ops.split():
            code = f"store {t} %a, ptr %out\n%x = atomicrmw {op} ptr %out, {t} %b seq_cst"
            yield Case(t, t, f"{code}\n%r = load {t}, ptr %out")
    targets = " ".join(f"i32 {i}, label %l{i}" for i in range(12))
    blocks = "".join(f"l{i}:\n%v{i} = mul i32 %b, {i * i + 3}\nbr label %e\n" for i in range(13))
    values = ", ".join(f"[%v{i}, %l{i}]" for i in range(13))
    switch = f"%x = and i32 %a, 15\nswitch i32 %x, label %l12 [{targets}]"
    yield Case("i32", "i32", f"{switch}\n{blocks}e:\n%r = phi i32 {values}")


def library_cases():
    unary = """exp exp2 exp10 expm1 log log2 log10 log1p tanh sinh cosh erf erfc sqrt cbrt
        sin cos tan asin acos atan asinh acosh atanh floor ceil round trunc rint fabs"""
    for t, suffix in [("float", "f"), ("double", "")]:
        for names, count in [(unary, 1), ("pow fmod atan2 fmin fmax copysign", 2)]:
            for name in names.split():
                code = call(t, f"LIB{name}{suffix}", count)
                yield Case(t, t, code, ulps=6, ignores_zero_sign=name in ("fmin", "fmax"))
        yield Case(t, t, call(t, f"LIBrsqrt{suffix}", 1), ulps=2)
        yield Case(t, t, call(t, f"LIBpowi{suffix}", 1, ", i32 5"), ulps=6)


# What libdevice has and the host's library lacks, and what libgcc has only from GCC 13.
HOST_EXTRAS = """
#include <math.h>
float rsqrtf(float x) { return 1 / sqrt(x); }
double rsqrt(double x) { return 1 / sqrt(x); }
float powif(float x, int n) { return powf(x, n); }
double powi(double x, int n) { return pow(x, n); }
// A float stands in for the result, since returning a __bf16 would call this function.
float __truncsfbf2(float x) {
  unsigned bits = __builtin_bit_cast(unsigned, x);
  bits = x != x ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1);
  return __builtin_bit_cast(float, bits >> 16);
}
float __truncdfbf2(double x) { return __truncsfbf2(x); }
"""


def make_module(cases, is_device):
    lines, declarations = [], set()
    for number, case in enumerate(cases):
        source, result = vector(case.source, case.lanes), vector(case.result, case.lanes)
        if is_device:
            lines += [f"define ptx_kernel void @k{number}(ptr %data) {{"]
            lines += ["%i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()"]
        else:
            lines += [f"define void @k{number}(ptr %data, i32 %i) {{"]
        for slot, name in enumerate(["pa", "pb", "pc", "out"]):
            lines += [f"%{name} = getelementptr [4 x [{SLOT} x i8]], ptr %data, i32 %i, i32 {slot}"]
        lines += [f"%{x} = load {source}, ptr %p{x}" for x in "abc"]
        code = case.code.replace("@LIB", "@__nv_" if is_device else "@")
        lines += [code, f"store {result} %r, ptr %out", "ret void", "}"]
        if "@LIB" in case.code:
            declarations.add(code.replace("%r = call", "declare").replace("i32 5", "i32"))
    return "\n".join([*lines, *sorted(declarations)])


def encode(value, t):
    if t == "double":
        return struct.pack("d", value)
    if t == "half":
        return struct.pack("e", value if abs(value) < 65520 else value * math.inf)
    return struct.pack("f", value)[-BITS[t] // 8 :]


def decode(data, t):
    if t == "bfloat":
        return struct.unpack("f", b"\0\0" + data)[0]
    return struct.unpack({"half": "e", "float": "f", "double": "d"}[t], data)[0]


def make_input(t):
    generator = random.Random(0)

    def element():
        if t in INTEGERS:
            bits = BITS[t]
            edges = [0, 1, -1, 1 << bits - 1, (1 << bits - 1) - 1, generator.randrange(99)]
            value = generator.choice(edges + [generator.getrandbits(bits)] * 6) % (1 << bits)
            return value.to_bytes(max(bits // 8, 1), "little")
        edges = [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, 1e-7, 1e-40, math.inf, -math.inf, math.nan]
        scale = generator.choice([1, 1, 1, 10, 100, 1e-3, 1e6, 1e20])
        is_edge = generator.random() < 0.2
        return encode(generator.choice(edges) if is_edge else generator.gauss(0, scale), t)

    count = SLOT // len(element())
    slots = (b"".join(element() for _ in range(3 * count)) + bytes(SLOT) for _ in range(THREADS))
    return b"".join(slots)


def agree(case, got, expected):
    if got == expected:
        return True
    x, y = (int.from_bytes(data, "little") for data in (got, expected))
    if case.result in INTEGERS:
        return (x - y) % (1 << BITS[case.result]) == 0
    a, b = decode(got, case.result), decode(expected, case.result)
    if math.isnan(a) or math.isnan(b):
        return math.isnan(a) and math.isnan(b)
    return abs(x - y) <= case.ulps or (case.ignores_zero_sign and a == b)


def find_difference(case, got, expected):
    size = max(BITS[case.result] // 8, 1)
    for thread, lane in itertools.product(range(THREADS if got != expected else 0), range(2)):
        at = (4 * thread + 3) * SLOT + lane * size
        a, b = got[at : at + size], expected[at : at + size]
        if lane < case.lanes and not agree(case, a, b):
            inputs = got[4 * thread * SLOT :][: 3 * SLOT].hex(" ", SLOT)
            return f"{a[::-1].hex()} instead of {b[::-1].hex()} for the bytes {inputs}"
    return None


class Driver:
    def __init__(self, path):
        os.environ["FAKE_CUDA_CHIP"] = "90"
        self.library = ctypes.CDLL(path)
        context, self.data = ctypes.c_void_p(), ctypes.c_void_p()
        self.size = 4 * SLOT * THREADS
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("cuCtxSetCurrent", context)
        self.call("cuMemAllocManaged", ctypes.byref(self.data), ctypes.c_size_t(self.size), 1)

    def call(self, name, *arguments):
        if status := getattr(self.library, name)(*arguments):
            sys.exit(f"{name} failed with {status}")

    def load(self, ptx):
        self.module = ctypes.c_void_p()
        self.call("cuModuleLoadData", ctypes.byref(self.module), ptx)

    def run(self, name, data):
        kernel, parameters = ctypes.c_void_p(), ctypes.pointer(ctypes.pointer(self.data))
        ctypes.memmove(self.data, data, self.size)
        self.call("cuModuleGetFunction", ctypes.byref(kernel), self.module, name.encode())
        self.call("cuLaunchKernel", kernel, 1, 1, 1, THREADS, 1, 1, 0, None, parameters, None)
        self.call("cuCtxSynchronize")
        return ctypes.string_at(self.data, self.size)


def run_tool(options, name, data, *arguments):
    command = [options.tools / name, *arguments]
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def run_on_host(options, cases, inputs):
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(folder, "cases.ll"), Path(folder, "cases.so")
        source.write_text(make_module(cases, is_device=False))
        flags = ["-w", "-shared", "-fPIC", "-o", library, source, "-lm", "-xc", "-"]
        run_tool(options, "clang", HOST_EXTRAS.encode(), *flags)
        host = ctypes.CDLL(str(library))
    for number, case in enumerate(cases):
        data = ctypes.create_string_buffer(inputs[case.source], len(inputs[case.source]))
        function = getattr(host, f"k{number}")
        for thread in range(THREADS):
            function(data, thread)
        yield data.raw


def compile_to_ptx(options, cases, chip, level):
    code = ('target triple = "nvptx64-nvidia-cuda"\n' + make_module(cases, True)).encode()
    if options.libdevice:
        flags = ["--only-needed", "--internalize", "--suppress-warnings"]
        code = run_tool(options, "llvm-link", code, *flags, "-", options.libdevice)
    target = [f"-O{level}", f"-mcpu=sm_{chip}", "-mattr=+ptx80"]
    return run_tool(options, "llc", run_tool(options, "opt", code, *target), *target)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("driver", help="the fake libcuda.so.1")
    parser.add_argument("tools", type=Path, help="the folder of clang, llc, llvm-link and opt")
    parser.add_argument("--libdevice", help="libdevice.10.bc, to check its functions too")
    parser.add_argument("--all", action="store_true", help="try each level on each chip")
    options = parser.parse_args()

    cases = [*conversion_cases(1), *memory_cases()]
    cases += [c for c in conversion_cases(2) if "i1" not in (c.source, c.result)]
    cases += [c for t in INTEGERS for c in integer_cases(t, 1)]
    cases += [c for t in ["i8", "i16"] for c in integer_cases(t, 2)]
    cases += [c for t in REALS for lanes in (1, 2) for c in real_cases(t, lanes)]
    cases += library_cases() if options.libdevice else []
    inputs = {t: make_input(t) for t in BITS}
    expected = list(run_on_host(options, cases, inputs))

    driver, failures = Driver(options.driver), 0
    everything = itertools.product([70, 75, 80, 86, 90], range(4))
    for chip, level in everything if options.all else [(70, 0), (80, 2), (90, 3)]:
        driver.load(compile_to_ptx(options, cases, chip, level))
        for number, case in enumerate(cases):
            got = driver.run(f"k{number}", inputs[case.source])
            if difference := find_difference(case, got, expected[number]):
                print(f"sm_{chip} -O{level} k{number} {case.code!r}: {difference}")
                failures += 1
    print(f"{len(cases)} operations, {failures} failures")
    return failures != 0


if __name__ == "__main__":
    sys.exit(main())
