"""The offset packer, and reports of plans."""

from __future__ import annotations

import html
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from . import _native
from ._memory import Size, to_bytes


class Report:
    """A memory plan. `arenas`, `unplanned` and `fits` are as in JSON. Notebooks draw it."""

    def __init__(
        self,
        arenas: list[dict[str, Any]],
        unplanned: list[dict[str, Any]],
        fits: Iterable[dict[str, Any]] = (),
    ) -> None:
        self.arenas = arenas
        self.unplanned = unplanned
        self.fits = list(fits)

    def _format(self, file_name: str) -> str:
        data = {"arenas": self.arenas, "unplanned": self.unplanned, "fits": self.fits}
        return _native.format_report(data, file_name)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a .json, .csv or .html file."""
        Path(path).write_text(self._format(Path(path).name), encoding="utf-8")

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and scripts apart from the notebook's.
        page = html.escape(self._format("plan.html"))
        return (
            f'<iframe srcdoc="{page}" sandbox="allow-scripts" title="devmem plan"'
            ' style="width: 100%; height: 640px; border: 0"></iframe>'
        )

    def __repr__(self) -> str:
        parts = [
            f"{arena['name']}: {len(arena['buffers'])} buffers in {arena['height']:,} bytes"
            for arena in self.arenas
        ]
        return f"<devmem.Report {'; '.join([*parts, f'{len(self.unplanned)} not planned'])}>"


class Buffer(NamedTuple):
    """`size` bytes that are live at the times from `lower` up to, but not at, `upper`."""

    lower: int
    upper: int
    size: int
    alignment: int = 1
    offset: int | None = None  # The offset that it must have.
    gaps: Sequence[tuple[int, int]] = ()  # Times (lower, upper) at which it is not live after all.


@dataclass(frozen=True)
class Plan:
    """Offsets at which buffers that are live together share no byte. Notebooks draw it."""

    offsets: list[int] = field(repr=False)
    height: int
    lower_bound: int  # The most bytes that are live at once.
    status: str  # "optimal", "feasible", or with a capacity also "infeasible" or "gave up".
    fits: bool  # Whether the height is within the capacity.
    optimal: bool  # Whether it is proved that no plan is lower.
    _buffers: list[Sequence[Any]] = field(repr=False, compare=False)

    @property
    def report(self) -> Report:
        buffers = []
        for index, (fields, offset) in enumerate(zip(self._buffers, self.offsets, strict=True)):
            buffer = Buffer(*fields)
            gaps = [
                {"lower": lower, "upper": upper, "windowLower": 0, "windowUpper": 0}
                for lower, upper in buffer.gaps
            ]
            placed = {"offset": offset, "fixed": buffer.offset is not None, "gaps": gaps}
            buffers.append({"name": str(index), "location": "", **buffer._asdict(), **placed})
        labels = {"name": "plan", "location": "", "memory": "", "note": ""}
        sizes = {"height": self.height, "lowerBound": self.lower_bound, "optimal": self.optimal}
        return Report([{**labels, **sizes, "buffers": buffers}], [])

    def _repr_html_(self) -> str:
        return self.report._repr_html_()


def pack(
    buffers: Iterable[Sequence[Any]],
    *,
    capacity: Size | None = None,
    effort: int | None = None,
    seed: int = 0,
) -> Plan:
    """Packs `Buffer`s, or tuples `(lower, upper, size)`, into one arena. The result repeats.

    Stops at the first plan within `capacity`, or else minimises the height. `effort` is 0 for
    heuristics alone, and each level up to 16 allows four times the search.
    """
    items = list(buffers)
    limit = None if capacity is None else to_bytes("capacity", capacity)
    return Plan(**_native.pack(items, limit, effort, seed), _buffers=items)
