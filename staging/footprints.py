"""The little of a record that it takes to find its duplicates. Stored beside each staged record."""

import hashlib
import math
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from enum import IntEnum
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from cdi_core.geometry import Box
from cdi_core.record import Organisation, Record, Term
from cdi_core.times import IsoTime, earliest, latest

DAY = 86_400
EARTH_KM = 6371.0
# Stored cells depend on this size: changing it takes a migration.
_CELL_KM = 50
_NOWHERE = 0

# Depth and time are axes that nearly every record lists, and so say nothing of what was measured.
_AXES = {"AHGT", "AYMD", "ALAT"}


class Precision(IntEnum):
    TIME = 0
    MIDNIGHT = 1  # 00:00:00, which may be a date that a program padded
    DATE = 2


class Moment(NamedTuple):
    seconds: float  # since 1970, UTC
    precision: Precision


class Footprint(Struct, frozen=True, array_like=True, gc=False):
    """Stored as an array, so a new field goes last, with a default."""

    likeness: bytes  # equal for the same content under any id, from any centre
    author: int
    box: tuple[float, float, float, float] | None  # west, east, south, north
    start: Moment | None
    end: Moment | None
    depths: tuple[float, float] | None
    instruments: frozenset[str]  # empty if unknown
    parameters: frozenset[str]
    access: frozenset[str]
    revised: IsoTime | None


class Trace(NamedTuple):
    """An entry's columns for the duplicate check."""

    cell: int
    digest: bytes  # changes when the record does, and so ends the decisions about it
    footprint: bytes


decode = msgspec.msgpack.Decoder(Footprint).decode


def trace_of(record: Record) -> Trace:
    found = footprint_of(record)
    digest = _hash(msgspec.msgpack.encode(replace(record, metadata_date=None, profile=None)))
    return Trace(cells_around(found, 0, 0)[0], digest, msgspec.msgpack.encode(found))


def footprint_of(record: Record) -> Footprint:
    depths = (
        [depth for depth in (record.depths.minimum, record.depths.maximum) if depth is not None]
        if record.depths
        else []
    )
    parameters = _codes(record.parameters)
    return Footprint(
        _likeness(record),
        record.author.edmo_code or 0,
        _bounds(record.boxes),
        _moment(record.start or record.end),
        _moment(record.end or record.start, latest),
        (min(depths), max(depths)) if depths else None,
        # 999 is "unknown", and POS.. are the ship's positioning systems.
        frozenset(code for code in _codes(record.instruments) if code != "999" and not code.startswith("POS")),
        parameters - _AXES or parameters,
        _codes(record.access),
        record.revision_date,
    )


def _codes(terms: Iterable[Term]) -> frozenset[str]:
    return frozenset(term.code for term in terms)


def _hash(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()[:16]


def _likeness(record: Record) -> bytes:
    """Leaves out what a copy changes by itself: its ids, who holds it, its links, labels and dates of revision."""
    names = [name for one in (record.cruise, record.station) if one for name in (one.name, one.id)]
    words = "\n".join([record.title, record.abstract, *names])
    for own in sorted({record.local_id, record.dataset_id}, key=lambda one: (-len(one), one)):
        # A very short id would also be found inside ordinary words.
        words = words.replace(own, "") if len(own) > 3 else words
    coded = [record.parameters, record.instruments, record.device_models, [record.platform_class or Term("")]]
    originators: Sequence[Organisation] = record.originators
    depths = record.depths and (record.depths.minimum, record.depths.maximum)
    content = (
        " ".join(words.split()),
        [sorted(_codes(terms)) for terms in coded],
        sorted({party.edmo_code or 0 for party in originators}),
        (record.boxes, [track.positions for track in record.tracks], [area.exterior for area in record.areas]),
        (_moment(record.start), _moment(record.end), depths),
    )
    return _hash(msgspec.msgpack.encode(content))


def _bounds(boxes: Sequence[Box]) -> tuple[float, float, float, float] | None:
    if not boxes:
        return None
    box = boxes[0]
    if len(boxes) > 1:
        box = Box.around([corner for one in boxes for corner in [(one.west, one.south), (one.east, one.north)]])
    return box.west, box.east, box.south, box.north


def _moment(written: IsoTime | None, end: Callable[[IsoTime], datetime] = earliest) -> Moment | None:
    if not written:
        return None
    instant = end(written)
    if "T" not in written:
        return Moment((instant.date() - date(1970, 1, 1)).days * DAY, Precision.DATE)
    seconds = instant.timestamp()
    return Moment(seconds, Precision.TIME if seconds % DAY else Precision.MIDNIGHT)


def cells_around(footprint: Footprint, km: float, seconds: float) -> list[int]:
    """The cells within reach of the south-west corner and the start.

    A cell is a day and a cube of space. Cubes have no seam at the antimeridian, and do not shrink at the poles.
    """
    if footprint.box is None or footprint.start is None:
        return [_NOWHERE]
    longitude, latitude = math.radians(footprint.box[0]), math.radians(footprint.box[2])
    radius, start = EARTH_KM * math.cos(latitude), footprint.start.seconds
    cells = list(range(int((start - seconds) // DAY), int((start + seconds) // DAY) + 1))
    for along in (radius * math.cos(longitude), radius * math.sin(longitude), EARTH_KM * math.sin(latitude)):
        low, high = int((along - km) // _CELL_KM) + 512, int((along + km) // _CELL_KM) + 513
        cells = [cell * 1024 + step for cell in cells for step in range(low, high)]
    return cells
