"""Finds a record's twins among those in the cells around it, without trying every pair."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from cdi_core.settings import Settings
from staging import likeness
from staging.footprints import Footprint, Precision, cells_around

EXACT, NEAR = "exact", "near"
_CROWD = 24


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

    def twins(self, own: Known, cells: Sequence[int], most: int, before: float = math.inf) -> list[Twin]:
        """The oldest twins, copies first. Stopping there makes a crowd one group around its oldest record."""
        found: dict[tuple[int, str], Twin] = {}
        rows = [row for cell in cells if cell in self._cells for row in self._rows(cell, own.footprint)]
        if not rows:
            return []
        copies = self._copies.get(own.footprint.likeness, ())
        for exact, candidates in [(True, copies), (False, rows[0] if len(rows) == 1 else heapq.merge(*rows))]:
            for other in candidates:
                if len(found) == most or other.entry_id >= before:
                    break
                if other.key == own.key or other.key in found:
                    continue
                if exact:
                    found[other.key] = Twin(other, EXACT, ["the same content under another id"])
                elif reasons := likeness.near(own.footprint, other.footprint, self._settings):
                    found[other.key] = Twin(other, NEAR, reasons)
        return list(found.values())

    def _rows(self, cell: int, footprint: Footprint) -> Iterable[list[Known]]:
        if len(records := self._cells[cell]) <= _CROWD:
            return [records]
        if cell not in self._crowds:
            self._crowds[cell] = _Crowd(records, max(60, self._settings.duplicate_minutes * 60))
        return [[], *self._crowds[cell].rows(footprint)]


type _Slots[T] = dict[int | None, T]


class _Crowd:
    """A full cell, split by kind, time and depth. A mooring's day can hold thousands that are no twins."""

    def __init__(self, records: Iterable[Known], seconds: float) -> None:
        self._seconds = seconds
        self._kinds: dict[object, tuple[Footprint, _Slots[_Slots[list[Known]]]]] = {}
        for known in records:
            own = known.footprint
            if own.box and own.start:
                _, times = self._kinds.setdefault((own.instruments, own.parameters), (own, {}))
                times.setdefault(self._time_slot(own), {}).setdefault(_depth_slot(own), []).append(known)

    def rows(self, footprint: Footprint) -> Iterator[list[Known]]:
        for example, times in self._kinds.values():
            if likeness.same_kind(footprint, example):
                for depths in _around(times, self._time_slot(footprint), 1):
                    yield from _around(depths, _depth_slot(footprint), 2)

    def _time_slot(self, footprint: Footprint) -> int | None:
        start = footprint.start
        return int(start.seconds // self._seconds) if start and start.precision is Precision.TIME else None


def _depth_slot(footprint: Footprint) -> int | None:
    depths = footprint.depths
    return math.floor(depths[0]) if depths and depths[1] - depths[0] <= 1 else None


def _around[T](slots: _Slots[T], slot: int | None, steps: int) -> Iterable[T]:
    """The slot None holds what is too wide for any one slot, and so meets them all."""
    if slot is None:
        return slots.values()
    return [slots[near] for near in [None, *range(slot - steps, slot + steps + 1)] if near in slots]
