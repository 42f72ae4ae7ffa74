import re

import numpy as np
import pytest
from jaxlib.mlir import ir as jax_ir

import devmem
from devmem.dialect import Builder


def build_body(ir, b, n, out):
    """Uses every op. Leaves 7.0 in `out`, and returns the bytes that its pool had in use."""

    def constant(text):
        value = ir.Attribute.parse(text)
        type = ir.Type.parse(text.split(" : ")[1])
        return ir.Operation.create("arith.constant", [type], attributes={"value": value})

    device, zero, seven = constant("1 : i32"), constant("0 : index"), constant("7.0 : f32")
    host = b.host_device()
    b.device_count()
    b.require(constant("1 : i1"), 'a "quoted" \\ message')
    n = b.bound(n, 64, limit="length")
    size = b.size(4, factors=[n])

    stream, other = b.stream_create(device), b.stream_create(device)
    b.stream_wait(b.stream_from_handle(b.stream_to_handle(stream)), other)

    pool = b.pool_create(b.pool_type(), device, "caching", initial=size, zero_fill=True)
    storage = b.storage_alloc(b.storage_type(), pool, size, alignment=512)
    b.fill(b.storage_view(out.type, storage, zero, dynamic_sizes=[n]), device, "device", seven)

    raw = b.target_allocmem(device, ir.F32Type.get(), counts=[n], stream=stream)
    b.target_memset(raw, device, constant("0 : i8"), size)
    b.target_memcpy(b.storage_address(storage), device, raw, device, size)
    view = b.storage_view(
        out.type, b.storage_wrap(b.storage_type(), raw, size), zero, dynamic_sizes=[n]
    )

    shared = b.pool_default(b.pool_type("host"), host, "naive")
    staging = b.alloc(out.type, host, "host", pool=shared, dynamic_sizes=[n])
    b.base_address(staging)
    b.copy(view, device, "device", staging, host, "host")
    b.copy(staging, host, "host", out, host, "host")
    b.dealloc(host, "host", staging, pool=shared)

    b.pool_reset_peaks(pool)
    used = b.pool_stat(pool, "used")
    b.target_freemem(device, raw, stream=stream)
    b.storage_free(pool, storage)
    b.pool_trim_to(pool, zero)
    b.pool_destroy(pool)
    b.stream_synchronize(stream)
    b.stream_destroy(stream)
    b.stream_destroy(other)
    return used


def check_program(ir):
    with ir.Context(), ir.Location.file("front_end.py", 3, 5):
        b = Builder(ir)
        b.stream_type()  # Lets the context take the dialects that it lacks.
        module = ir.Module.create()
        type = ir.Type.parse("(index, memref<?xf32>) -> index")
        attributes = {"sym_name": ir.StringAttr.get("f"), "function_type": ir.TypeAttr.get(type)}
        with ir.InsertionPoint(module.body):
            function = ir.Operation.create("func.func", attributes=attributes, regions=1)
        block = ir.Block.create_at_start(function.regions[0], type.inputs)
        with ir.InsertionPoint(block):
            ir.Operation.create("func.return", operands=[build_body(ir, b, *block.arguments)])

    compiled, out = devmem.compile(module, opt_level=0), np.zeros(5, np.float32)
    assert compiled.f(5, out) >= 20
    assert out.tolist() == [7] * 5
    with pytest.raises(MemoryError, match=r"front_end\.py:3:5.*length"):
        compiled.f(65, out)
    return str(module)


def test_every_op_has_a_builder_that_works(source):
    ods = "".join(path.read_text() for path in source.glob("include/devmem/Dialect/*Ops.td"))
    ops = set(re.findall(r'Op<"([a-z_.]+)"', ods))
    assert {op.replace(".", "_") for op in ops} == {n for n in vars(Builder) if n[0] != "_"}
    # Only a pass has a use for these.
    ops = {op for op in ops if not op.startswith(("queue.", "constant."))}
    assert ops == set(re.findall(r'"devmem\.([a-z_.]+)"\(', check_program(jax_ir)))


def test_bad_enums():
    with jax_ir.Context(), jax_ir.Location.unknown():
        b = Builder(jax_ir)
        with pytest.raises(ValueError, match="scope must be one of"):
            b.pool_type("moon")
        with pytest.raises(ValueError, match="kind must be one of naive, caching, native"):
            b.pool_default(b.pool_type(), b.host_device(), "deep")
