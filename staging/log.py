"""What a batch holds, and what was wrong with it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from msgspec import Struct
from sqlalchemy import Connection, select, true

from cdi_core import documents
from cdi_core.errors import CdiError, excerpt
from cdi_core.findings import Finding, Report, Severity
from cdi_core.ids import spellings
from cdi_core.tables import entry, finding
from staging import batches
from staging.batches import Status

_STREAMED = {"yield_per": 2000}


class Staged(Struct, frozen=True):
    file: str
    edmo_code: int | None
    local_id: str | None
    outcome: str  # an Outcome, or the Hold that overrides it


def reports(connection: Connection, number: int, *, warnings: bool = False) -> Iterator[Report]:
    """The error log: invalid records, and with `warnings` also the valid ones that drew a finding."""
    if (found := batches.get(connection, number)).status in {Status.RECEIVING, Status.CHECKING}:
        raise CdiError(f"Batch {number} has not been checked yet. {found.next_step}")
    query = (
        select(*entry.c["id", "name", "local_id", "valid"], *finding.c["rule", "severity", "line", "message"])
        .join_from(entry, finding)
        .where(batches.standing(number))
        .order_by(entry.c.id, finding.c.number)
    )
    rows = connection.execute(query if warnings else query.where(~entry.c.valid), execution_options=_STREAMED)
    for (_, name, local_id, valid), own in groupby(rows, lambda row: row[:4]):
        findings = tuple(Finding(row.rule, Severity(row.severity), row.line, row.message) for row in own)
        yield Report(file=name, local_id=local_id, valid=valid, findings=findings)


def contents(connection: Connection, number: int) -> Iterator[Staged]:
    batches.get(connection, number)
    query = select(*entry.c["name", "edmo_code", "local_id"], batches.state).where(batches.standing(number))
    rows: Iterable[Sequence[Any]] = connection.execute(query.order_by(entry.c.id), execution_options=_STREAMED)
    return (Staged(*row) for row in rows)


def received_xml(connection: Connection, number: int, typed: str) -> bytes:
    """The bytes that the log's line numbers refer to, by ID or by the name that the log gives."""
    batches.get(connection, number)
    kept = select(entry.c.sha256).where(batches.standing(number), entry.c.sha256.is_not(None)).distinct()
    readings = [
        (entry.c.local_id == local) & (true() if code is None else entry.c.edmo_code == code)
        for code, local in spellings(typed)
    ]
    for reading in [*readings, entry.c.name == typed.encode(errors="replace").decode()]:
        keys = connection.scalars(kept.where(reading).order_by(entry.c.sha256)).all()
        if len(keys) > 1:
            raise CdiError(
                f"Batch {number} has several records '{excerpt(typed)}'. Give the file's path, as the log does."
            )
        if keys:
            return documents.fetch(connection, keys)[keys[0]].unpack_xml()
    raise CdiError(f"Batch {number} has no record '{excerpt(typed)}'. See `cdi batch records {number}`.")
