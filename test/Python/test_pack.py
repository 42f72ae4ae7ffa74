import csv
import itertools
import random

import numpy as np
import pytest

import devmem


def test_plans_are_valid_and_repeat():
    generator = random.Random(1)
    starts = [generator.randrange(40) for _ in range(60)]
    buffers = [(t, t + generator.randrange(1, 9), generator.randrange(1, 99), 4) for t in starts]
    plan = devmem.pack(buffers)
    placed = list(zip(buffers, plan.offsets, strict=True))
    for (a, x), (b, y) in itertools.combinations(placed, 2):
        assert a[1] <= b[0] or b[1] <= a[0] or x + a[2] <= y or y + b[2] <= x
    assert all(offset % 4 == 0 for offset in plan.offsets)
    assert plan.lower_bound <= plan.height == max(offset + b[2] for b, offset in placed)
    assert plan == devmem.pack(np.array(buffers)) == devmem.pack(iter(buffers))


def test_capacity():
    buffers = [(0, 2, 1024), (1, 3, 1024), (2, 4, 1024)]
    plan = devmem.pack(buffers, capacity="2KiB")
    assert (plan.height, plan.status, plan.fits, plan.optimal) == (2048, "optimal", True, True)
    plan = devmem.pack(buffers, capacity=2047)
    assert (plan.status, plan.fits) == ("infeasible", False)
    assert devmem.pack([]).height == 0


def test_fixed_offsets_gaps_and_the_report(tmp_path):
    plan = devmem.pack([devmem.Buffer(0, 9, 8, offset=4, gaps=[(3, 6)]), (3, 6, 12)])
    assert (plan.offsets, plan.height) == ([4, 0], 12)
    plan.report.save(tmp_path / "plan.csv")
    rows = list(csv.DictReader((tmp_path / "plan.csv").read_text().splitlines()))
    assert [(row["offset"], row["gaps"]) for row in rows] == [("4", "3-6"), ("0", "")]
    assert "<script" not in plan._repr_html_() and "&lt;script" in plan._repr_html_()


@pytest.mark.parametrize(
    "buffers, keywords, error, message",
    [
        ([(0, 1, 1), (0, 1, -1)], {}, ValueError, "buffer 1: its size is negative"),
        ([(0, 1, 1), (0, 1)], {}, TypeError, "buffer 1 must be"),
        ([(0, 1, 1.5)], {}, TypeError, "buffer 0 must be an integer"),
        ([(0, 1, 2**61)] * 2, {}, ValueError, "buffer"),
        ([(0, 1, 4, 1, 0)] * 2, {}, ValueError, "buffer 1: .* buffer 0"),
        ([], {"capacity": -1}, ValueError, "capacity"),
        ([], {"effort": 17}, ValueError, "effort"),
    ],
)
def test_bad_input(buffers, keywords, error, message):
    with pytest.raises(error, match=message):
        devmem.pack(buffers, **keywords)
