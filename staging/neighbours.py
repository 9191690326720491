"""Finds a record's twins among those in the cells around it, without trying every pair."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from cdi_core.settings import Settings
from staging import likeness
from staging.footprints import Footprint, Precision, cells_around

EXACT, NEAR = "exact", "near"
_CROWD = 24
# A record that was kept against this many of its neighbours is asked about no more of them.
_SETTLED = 25


class Known(NamedTuple):
    """A staged or published record. These sort by age."""

    entry_id: int
    key: tuple[int, str]
    digest: bytes
    cell: int
    footprint: Footprint


class Twin(NamedTuple):
    other: Known
    kind: str
    reasons: list[str]


def reach(footprint: Footprint, settings: Settings) -> list[int]:
    return cells_around(footprint, max(settings.duplicate_km, likeness.ROUNDING_KM), settings.duplicate_minutes * 60)


class Neighbours:
    def __init__(self, records: Iterable[Known], settings: Settings) -> None:
        self._settings = settings
        self._cells: dict[int, list[Known]] = defaultdict(list)
        self._copies: dict[bytes, list[Known]] = defaultdict(list)
        self._crowds: dict[int, _Crowd] = {}
        for known in sorted(records):
            self._cells[known.cell].append(known)
            self._copies[known.footprint.likeness].append(known)

    def twins(
        self,
        own: Known,
        cells: Sequence[int],
        most: int,
        before: float = math.inf,
        is_settled: Callable[[Known], bool] = lambda _: False,
    ) -> list[Twin]:
        """The oldest twins, copies first. Stopping there makes a crowd one group around its oldest record."""
        found: dict[tuple[int, str], Twin] = {}
        rows = [row for cell in cells if cell in self._cells for row in self._rows(cell, own.footprint)]
        copies = self._copies.get(own.footprint.likeness, ())
        for exact, candidates in [(True, copies), (False, rows[0] if len(rows) == 1 else heapq.merge(*rows))]:
            settled = 0
            for other in candidates:
                if len(found) == most or other.entry_id >= before or settled == _SETTLED:
                    break
                if other.key == own.key or other.key in found:
                    continue
                if is_settled(other):
                    settled += 1
                elif exact:
                    found[other.key] = Twin(other, EXACT, ["the same content under another id"])
                elif reasons := likeness.near(own.footprint, other.footprint, self._settings):
                    found[other.key] = Twin(other, NEAR, reasons)
        return list(found.values())

    def _rows(self, cell: int, footprint: Footprint) -> Iterable[list[Known]]:
        if len(records := self._cells[cell]) <= _CROWD:
            return [records]
        if cell not in self._crowds:
            self._crowds[cell] = _Crowd(records, self._settings)
        return self._crowds[cell].rows(footprint)


# By thickness, as a power of two, and then by the top in steps of that size. None holds unknown depths.
type _Layers = dict[int | None, dict[int, list[Known]]]


class _Crowd:
    """A full cell, split by kind, place, time and depth. A mooring's day can hold thousands that are no twins."""

    def __init__(self, records: Sequence[Known], settings: Settings) -> None:
        self._km, self._seconds = settings.duplicate_km, max(60, settings.duplicate_minutes * 60)
        self._groups: dict[object, tuple[Footprint, bool, dict[int | None, _Layers]]] = {}
        boxes = Counter(known.footprint.box for known in records)
        for known in records:
            own = known.footprint
            if own.box and own.start:
                stacked = boxes[own.box] > _CROWD
                *_, times = self._groups.setdefault(
                    (own.instruments, own.parameters, stacked and own.box), (own, stacked, {})
                )
                power = int(own.depths[1] - own.depths[0]).bit_length() if own.depths else None
                step = int(own.depths[0] // 2**power) if own.depths and power is not None else 0
                times.setdefault(self._slot(own), {}).setdefault(power, {}).setdefault(step, []).append(known)

    def rows(self, own: Footprint) -> Iterator[list[Known]]:
        slot = self._slot(own)
        for example, stacked, times in self._groups.values():
            if likeness.same_kind(own, example) and (not stacked or likeness.same_place(own, example, self._km)):
                # The slot None holds dates without a time, which meet every slot.
                for near in times if slot is None else times.keys() & {None, slot - 1, slot, slot + 1}:
                    yield from _overlapping(times[near], own.depths)

    def _slot(self, footprint: Footprint) -> int | None:
        start = footprint.start
        return int(start.seconds // self._seconds) if start and start.precision is Precision.TIME else None


def _overlapping(layers: _Layers, depths: tuple[float, float] | None) -> Iterator[list[Known]]:
    for power, steps in layers.items():
        if power is None or depths is None:
            yield from steps.values()
            continue
        low, high = int((depths[0] - 0.5) // 2**power) - 1, int((depths[1] + 0.5) // 2**power)
        near = range(low, high + 1) if high - low < len(steps) else steps
        yield from (steps[step] for step in near if low <= step <= high and step in steps)
