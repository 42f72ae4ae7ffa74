"""What a CUDA call asks of the driver, constants on the device, and asynchronous calls."""

import gc
import threading
import weakref
from ctypes import c_void_p

import numpy as np
import pytest
from test_call import floats
from test_cuda import IR, Foreign

import devmem


def compile_decoder(source, target="cuda", **options):
    return devmem.compile(
        source / "test/Python/Inputs/decoder.mlir", target, opt_level=0, **options
    )


def start(token=1):
    return [np.zeros((8, 4), np.float32), np.array([token], np.int32), np.zeros((), np.int32)]


def start_on_device(token=1):
    return [devmem.to_device(array) for array in start(token)]


def get_used():
    gc.collect()
    return devmem.Pool.default("cuda").stats().used


@pytest.fixture(scope="module")
def expected(source):
    """The sums after each of eight steps."""
    step, (cache, token, position), sums = compile_decoder(source, "memref").step, start(), []
    for _ in range(8):
        cache, result, position = step(cache, token, position)
        sums.append(result.numpy().tolist())
    return sums


@pytest.fixture(scope="module")
def decoder(driver, source):
    return compile_decoder(source, argument_scope="device")


@pytest.fixture(scope="module")
def queued(driver, source):
    return compile_decoder(source, argument_scope="device", asynchronous=True)


@pytest.mark.parametrize("options", [{}, {"pool": "naive"}, {"pool": "none"}, {"sanitize": True}])
def test_a_decoder_runs_on_the_device(driver, source, expected, options):
    step = compile_decoder(source, argument_scope="device", **options).step
    cache, token, position = start_on_device()
    for sums in expected:
        cache, result, position = step(cache, token, position)
        assert result.numpy().tolist() == sums


@pytest.mark.parametrize("has_stream", [False, True])
@pytest.mark.parametrize("name, waits", [("decoder", 1), ("queued", 0)])
def test_a_call_makes_few_driver_calls(driver, stream, request, name, waits, has_stream):
    step, arguments = request.getfixturevalue(name).step, start_on_device()
    counts = driver.measure(lambda: step(*arguments, stream=stream if has_stream else None))
    assert (counts.to_device, counts.to_host, counts.waits) == (0, 0, waits)
    assert counts.launches > 0 and counts.others <= 10
    driver.call("cuCtxSynchronize")


def test_host_arrays_go_in_once_and_out_once(driver, source):
    step, arguments = compile_decoder(source).step, start()
    counts = driver.measure(lambda: step(*arguments))
    # No kernel needs the position's array.
    assert (counts.to_device, counts.to_host) == (128 + 4, 128 + 24)
    square = devmem.compile(IR, "cuda").square
    counts = driver.measure(lambda: square(floats(4)))
    assert (counts.to_device, counts.to_host, counts.waits) == (16, 16, 1)


def test_an_output_is_not_uploaded(driver):
    ir = """
    func.func private @write(%x: memref<8xf32>, %y: memref<8xf32>) {
      linalg.add ins(%x, %x : memref<8xf32>, memref<8xf32>) outs(%y : memref<8xf32>)
      return
    }
    func.func @whole(%x: memref<8xf32>, %y: memref<8xf32>) {
      call @write(%x, %y) : (memref<8xf32>, memref<8xf32>) -> ()
      return
    }
    func.func @half(%x: memref<4xf32>, %y: memref<8xf32>) {
      %part = memref.subview %y[0] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1]>>
      linalg.copy ins(%x : memref<4xf32>) outs(%part : memref<4xf32, strided<[1]>>)
      return
    }"""
    module, y = devmem.compile(ir, "cuda", opt_level=0), np.zeros(8, np.float32)
    assert driver.measure(lambda: module.whole(floats(8), y)).to_device == 32
    module.half(floats(4), y)
    assert y.tolist() == [0, 1, 2, 3, 8, 10, 12, 14]


def test_a_marked_result_is_computed_in_place(driver):
    square = devmem.compile(IR, "cuda", argument_scope="device").square
    x = devmem.to_device(floats(4))
    counts = driver.measure(lambda: square(x))
    assert (counts.launches, counts.copies) == (1, 0)


def test_a_returned_argument_is_copied_on_the_device(driver):
    ir = """func.func @f(%x: memref<4xf32>) -> memref<4xf32> {
      linalg.add ins(%x, %x : memref<4xf32>, memref<4xf32>) outs(%x : memref<4xf32>)
      return %x : memref<4xf32>
    }"""
    x = devmem.to_device(floats(4))
    y = devmem.compile(ir, "cuda", argument_scope="device").f(x)
    assert y.data_ptr() != x.data_ptr() and y.numpy().tolist() == [0, 2, 4, 6]


def test_the_host_reads_what_it_must_from_a_device_argument(driver):
    ir = """func.func @f(%x: memref<4xi32>, %i: index) -> i32 {
      %old = memref.load %x[%i] : memref<4xi32>
      %new = arith.addi %old, %old : i32
      memref.store %new, %x[%i] : memref<4xi32>
      return %old : i32
    }"""
    x = devmem.to_device(np.arange(4, dtype=np.int32))
    assert devmem.compile(ir, "cuda", argument_scope="device").f(x, 3) == 3
    assert x.numpy().tolist() == [0, 1, 2, 6]


@pytest.mark.parametrize("pool", ["caching", "none"])
def test_a_failed_assertion_leaves_the_device_usable(driver, source, expected, pool):
    step = compile_decoder(source, argument_scope="device", pool=pool).step
    step(*start_on_device())
    used = get_used()
    with pytest.raises(ValueError, match=r"decoder.mlir:20:5: no such token"):
        step(*start_on_device(token=7))
    assert step(*start_on_device())[1].numpy().tolist() == expected[0]
    assert get_used() == used


def test_constants_are_uploaded_once_and_go_with_their_module(driver, source, expected):
    used, arguments = get_used(), [start_on_device() for _ in range(4)]
    module, results = compile_decoder(source, argument_scope="device"), []
    driver.library.fakeCudaReset()
    threads = [
        threading.Thread(target=lambda own=own, f=module.step, to=results: to.append(f(*own)[1]))
        for own in arguments
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert driver.library.fakeCudaGetCounts().to_device == 48 + 64 + 16 + 4
    assert [result.numpy().tolist() for result in results] == [expected[0]] * 4
    del module, results, arguments, threads, thread
    assert get_used() == used


WEIGHTS = """func.func @f(%x: tensor<393216xf32> {devmem.donated_to = 0 : i64})
    -> tensor<393216xf32> {
  %w = arith.constant dense<VALUE> : tensor<393216xf32>
  %y = arith.addf %x, %w : tensor<393216xf32>
  return %y : tensor<393216xf32>
}"""


def test_an_idle_constant_is_given_up_before_an_allocation_fails(python, driver):
    # Each array has 1.5 MiB, and there is room for two.
    code = f"""if True:
        import devmem, numpy
        x = devmem.to_device(numpy.zeros(393216, "f4"))
        options = dict(argument_scope="device", opt_level=0)
        ir = {WEIGHTS!r}
        a, b = (devmem.compile(ir.replace("VALUE", v), "cuda", **options) for v in ("1.0", "4.0"))
        print(a.f(b.f(a.f(x))).numpy()[-1], devmem.Pool.default("cuda").stats().used >> 19)"""
    environment = {"LD_LIBRARY_PATH": str(driver.folder), "DEVMEM_POOL_LIMIT": "4MiB"}
    assert python(code, **environment) == "6.0 6\n"


def test_a_constant_counts_in_limits(driver):
    ir = WEIGHTS.replace("VALUE", "1.0")
    with pytest.raises(devmem.CompileError, match="1572864"):
        devmem.compile(ir, "cuda", argument_scope="device", fit="1MiB")
    report = devmem.compile(ir, "cuda", argument_scope="device").report
    assert "1572864" in str(report.unplanned)


def test_asynchronous_calls_follow_each_other_across_streams(driver, queued, stream, expected):
    other = driver.create_stream()
    cache, token, position = start_on_device()
    for turn in range(8):
        cache, sums, position = queued.step(
            cache, token, position, stream=[stream, other, None][turn % 3]
        )
    driver.call("cuStreamDestroy_v2", c_void_p(other))
    assert sums.numpy().tolist() == expected[-1]


def test_a_consumer_is_ordered_after_an_asynchronous_call(driver, queued, stream, expected):
    sums = queued.step(*start_on_device(), stream=stream)[1]
    sums.__dlpack__()
    assert driver.read(sums) == expected[0]


def test_arguments_results_and_code_outlast_their_references(driver, stream):
    used, x = get_used(), Foreign(devmem.to_device(floats(4)))
    module = devmem.compile(IR, "cuda", argument_scope="device", asynchronous=True)
    waits = driver.count("cuCtxSynchronize")
    module.square(x, stream=stream)
    del module, x
    assert get_used() == used + 2 * 256
    driver.call("cuStreamSynchronize", c_void_p(stream))
    assert get_used() == used
    assert driver.count("cuCtxSynchronize") == waits


def test_a_captured_call_replays_among_other_allocations(driver, source, stream, expected):
    used = get_used()
    # Its first call, which uploads the constants, is the captured one.
    step = compile_decoder(source, argument_scope="device", asynchronous=True).step
    cache, token, position = start_on_device()
    with driver.capture(stream) as graph:
        sums = step(cache, token, position, stream=stream)[1]
    del step, token
    for turn in range(100):
        others = [devmem.empty(64 * size, device="cuda") for size in range(1, 4)]
        driver.queue_fill(cache, turn, stream)
        driver.call("cuGraphLaunch", graph, c_void_p(stream))
        for other in others:
            driver.queue_fill(other, -1, None)
        driver.call("cuStreamSynchronize", c_void_p(stream))
        assert driver.read(sums)[1:5] == [value + 7 * turn for value in expected[0][1:5]]
    del cache, position, sums, others, other
    assert get_used() > used
    driver.call("cuGraphExecDestroy", graph)
    assert get_used() == used


def test_a_call_that_waits_cannot_be_captured(driver, decoder, stream):
    arguments = start_on_device()
    with pytest.raises(RuntimeError, match="a stream capture forbids"), driver.capture(stream):
        decoder.step(*arguments, stream=stream)


def test_dropping_a_lent_tensor_leaves_a_capture_valid(driver, stream):
    tensor, side = devmem.empty(64, device="cuda"), driver.create_stream()
    tensor.__dlpack__(stream=side)
    driver.queue_fill(tensor, 1, side)
    with driver.capture(stream) as graph:
        del tensor
    driver.call("cuGraphExecDestroy", graph)
    driver.call("cuStreamDestroy_v2", c_void_p(side))


def test_a_call_that_will_wait_gets_a_warning(driver):
    with pytest.warns(
        devmem.CompileWarning, match="@square will wait, since it has arrays on the host"
    ):
        module = devmem.compile(IR, "cuda", asynchronous=True)
    array = floats(3)
    reference = weakref.ref(array)
    assert module.square(array).numpy().tolist() == [0, 1, 4]
    del array
    assert reference() is None
    with pytest.warns(devmem.CompileWarning, match="a naive or caching pool"):
        devmem.compile(IR, "cuda", argument_scope="device", asynchronous=True, pool="none")


ADD = """func.func @add(%x: memref<4xf32>, %y: memref<4xf32>) {
  linalg.add ins(%x, %y : memref<4xf32>, memref<4xf32>) outs(%y : memref<4xf32>)
  return
}"""


def compile_add(scope):
    add = devmem.compile(ADD, "cuda", opt_level=0, argument_scope=scope, asynchronous=True).add
    return add, *(devmem.to_device(floats(4), scope=scope) for _ in range(2))


def test_a_write_follows_the_reads_of_other_streams(driver, stream):
    add, x, y = compile_add("device")
    add(x, y, stream=stream)
    add(devmem.to_device(floats(4)), x)
    assert x.numpy().tolist() == y.numpy().tolist() == [0, 2, 4, 6]


def test_the_host_writes_after_the_reads(driver, stream):
    add, x, y = compile_add("managed")
    add(x, y, stream=stream)
    x.numpy()[:] = 0
    assert y.numpy().tolist() == [0, 2, 4, 6]


def test_an_upload_waits_for_its_source(driver, stream):
    add, x, y = compile_add("pinned")
    add(x, y, stream=stream)
    assert devmem.to_device(y).numpy().tolist() == [0, 2, 4, 6]


def test_a_capture_does_not_hide_a_pending_write(driver, stream):
    add, x, y = compile_add("device")
    add(x, y, stream=stream)
    with driver.capture(stream) as graph:
        add(x, y, stream=stream)
    assert y.numpy().tolist() == [0, 2, 4, 6]
    driver.call("cuGraphExecDestroy", graph)


def test_scalar_work_that_no_kernel_can_do_stays_on_the_host(driver):
    ir = """func.func @f(%x: memref<4xf32>) {
      %v = affine.load %x[3] : memref<4xf32>
      %i = arith.fptosi %v : f32 to i128
      %square = arith.muli %i, %i : i128
      %r = arith.sitofp %square : i128 to f32
      linalg.fill ins(%r : f32) outs(%x : memref<4xf32>)
      affine.for %j = 0 to 2 {
        affine.store %v, %x[%j] : memref<4xf32>
      }
      return
    }"""
    x = devmem.to_device(floats(4))
    devmem.compile(ir, "cuda", argument_scope="device").f(x)
    assert x.numpy().tolist() == [3, 3, 9, 9]


def test_an_iteration_may_write_its_own_stack_buffer(driver):
    row = "memref<4xf32, strided<[1], offset: ?>>"
    ir = f"""func.func @f(%x: memref<2x4xf32>) {{
      scf.forall (%i) in (2) {{
        %row = memref.subview %x[%i, 0] [1, 4] [1, 1] : memref<2x4xf32> to {row}
        %own = memref.alloca() : memref<4xf32>
        linalg.copy ins(%row : {row}) outs(%own : memref<4xf32>)
        linalg.add ins(%own, %own : memref<4xf32>, memref<4xf32>) outs(%row : {row})
      }}
      return
    }}"""
    x = devmem.to_device(floats(2, 4))
    devmem.compile(ir, "cuda", argument_scope="device").f(x)
    assert (x.numpy() == 2 * floats(2, 4)).all()
