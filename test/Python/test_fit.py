import json

import numpy as np
import pytest

import devmem

# Its one temporary has 1 MiB, and its result 32 KiB.
LAYERS = """
!tall = tensor<512x16xf32>
!wide = tensor<16x512xf32>
!square = tensor<512x512xf32>
func.func @f(%x: !tall, %up: !wide, %down: !tall) -> !tall {
  %zero = arith.constant 0.0 : f32
  %h0 = tensor.empty() : !square
  %h1 = linalg.fill ins(%zero : f32) outs(%h0 : !square) -> !square
  %h = linalg.matmul ins(%x, %up : !tall, !wide) outs(%h1 : !square) -> !square
  %y0 = tensor.empty() : !tall
  %y1 = linalg.fill ins(%zero : f32) outs(%y0 : !tall) -> !tall
  %y = linalg.matmul ins(%h, %down : !square, !tall) outs(%y1 : !tall) -> !tall
  return %y : !tall
}
"""


def run(module):
    random = np.random.default_rng(0)
    shapes = (512, 16), (16, 512), (512, 16)
    return np.from_dlpack(module.f(*(random.random(s, np.float32) for s in shapes))).tobytes()


@pytest.fixture(scope="module")
def expected():
    return run(devmem.compile(LAYERS, "stock"))


@pytest.mark.parametrize(
    "options, budget",
    [
        ({"fit": "256KiB"}, 256 << 10),
        ({"fit": 200_000}, 200_000),
        ({"fit": "min", "extra_work": 5}, None),
        ({"fit": "min", "extra_work": 2.5}, None),
    ],
)
def test_a_call_fits_and_keeps_its_bits(expected, options, budget):
    module = devmem.compile(LAYERS, **options)
    assert run(module) == expected
    (fit,) = module.report.fits
    assert (fit["function"], fit["budget"]) == ("f", budget)
    assert fit["points"][0]["peak"] > 1 << 20
    assert fit["points"][fit["chosen"]]["peak"] <= (budget or 256 << 10)
    assert sum(arena["height"] for arena in module.report.arenas) <= (budget or 256 << 10)


def test_fit_is_off_by_default():
    report = devmem.compile(LAYERS, fit=None, opt_level=0).report
    assert report.fits == [] and report.arenas[0]["height"] == 1 << 20


@pytest.mark.parametrize(
    "options, error, message",
    [
        ({"fit": 16}, devmem.CompileError, "fit"),
        ({"fit": "least"}, devmem.CompileError, "least"),
        ({"fit": 1.5}, TypeError, "fit"),
        ({"fit": "min", "extra_work": -1}, devmem.CompileError, "extra-work"),
        ({"fit": "min", "extra_work": float("nan")}, devmem.CompileError, "extra-work"),
    ],
)
def test_bad_budgets(options, error, message):
    with pytest.raises(error, match=message):
        devmem.lower(LAYERS, **options)


@pytest.mark.parametrize("suffix", ["json", "html"])
def test_a_saved_report_has_what_fit_did(tmp_path, suffix):
    ours, theirs = tmp_path / f"a.{suffix}", tmp_path / f"b.{suffix}"
    report = devmem.compile(LAYERS, fit="min", opt_level=0, report=ours).report
    devmem.lower(LAYERS, fit="min", report=theirs)
    assert ours.read_text() == theirs.read_text()
    assert json.dumps(report.fits[0]["chunked"][0]) in ours.read_text().replace("\\u003c", "<")
