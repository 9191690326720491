"""What checking hands to storage."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from cdi_core.findings import Finding
from cdi_core.packing import Packed
from staging.footprints import Trace


class Arrival(Struct, frozen=True):
    """One received record, ready to become an entry."""

    name: str
    identifier: str | None
    stamp: str | None
    edmo_code: int | None
    local_id: str | None
    sha256: bytes | None
    valid: bool
    findings: Sequence[Finding] = ()
    same_as: int | None = None
    trace: Trace | None = None


class Inspected(NamedTuple):
    arrivals: list[Arrival]
    documents: dict[bytes, Packed]
