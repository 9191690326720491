"""What each source last sent, and what became of it.

A row points at the entry that decided its content's fate. The fate itself is read from that entry and its
batch, so removal, promotion, roll-back and withdrawal have nothing to keep in step here.
"""

from collections.abc import Sequence
from datetime import date

from sqlalchemy import ColumnElement, Connection, Join, Table, case, exists, func, literal, select

from cdi_core import dialects
from cdi_core.packing import sha256
from cdi_core.providers import Provider
from cdi_core.raw import RawRecord
from cdi_core.tables import batch, entry, ledger, record
from staging.arrivals import Arrival
from staging.batches import Batch, Origin, Outcome, Status
from staging.outcomes import overtaken

fate = entry.alias("fate")
_fate_batch = batch.alias("fate_batch")

_record = record.alias("fate_record")
_still_withdrawn = exists().where(
    _record.c.edmo_code == fate.c.edmo_code,
    _record.c.local_id == fate.c.local_id,
    _record.c.withdrawn_version.is_not(None),
)
# A drop holds only while its twin stays, so a dropped record is asked for and judged each time.
_undone = _fate_batch.c.status.in_([Status.REMOVED, Status.ROLLED_BACK, Status.FAILED]) | fate.c.hold.is_not(None)
# The content has no place in production, and no later version has taken that place.
owed = (
    ~fate.c.valid
    | (_undone & ~overtaken(fate, fate.c.id))
    | ((fate.c.outcome == Outcome.WITHDRAWN) & ~_still_withdrawn)
)


def with_fate(table: Table, entry_id: ColumnElement[int]) -> Join:
    return table.join(fate, fate.c.id == entry_id).join(_fate_batch, _fate_batch.c.id == fate.c.batch_id)


def of(provider_id: int, source: Origin) -> ColumnElement[bool]:
    return (ledger.c.provider_id == provider_id) & (ledger.c.source == source)


def owed_identifiers(connection: Connection, provider: Provider) -> list[str]:
    """What the next harvest asks for again, whatever its revision date."""
    query = (
        select(ledger.c.identifier)
        .select_from(with_fate(ledger, ledger.c.entry_id))
        .where(of(provider.id, Origin.CSW), owed)
    )
    return list(connection.scalars(query))


def stamps(connection: Connection, provider: Provider) -> dict[str, str | None]:
    """The dateStamp of each record that the CSW is believed to hold."""
    query = select(ledger.c.identifier, ledger.c.stamp).select_from(with_fate(ledger, ledger.c.entry_id))
    return dict(connection.execute(query.where(of(provider.id, Origin.CSW), ~fate.c.deletes | _undone)).all())


def watermark(connection: Connection, provider: Provider) -> date | None:
    """The day, by our clock, up to which this address has been harvested without a gap."""
    started = connection.scalar(
        select(func.max(batch.c.started_at)).where(
            batch.c.provider_id == provider.id,
            batch.c.address == provider.csw_url,
            batch.c.moves_watermark,
            batch.c.complete,
            batch.c.status.in_([Status.PROMOTED, Status.ROLLED_BACK, Status.EMPTY, Status.REJECTED]),
        )
    )
    return started.date() if started else None


def recognise(connection: Connection, into: Batch, chunk: Sequence[RawRecord]) -> list[RawRecord | Arrival]:
    """Spares the checks for records whose very bytes have come before and been dealt with."""
    if not (identifiers := [raw.identifier for raw in chunk if raw.identifier]):
        return list(chunk)
    query = select(ledger.c.identifier, ledger.c.sha256, fate.c.id, fate.c.edmo_code, fate.c.local_id)
    query = query.select_from(with_fate(ledger, ledger.c.entry_id)).where(
        of(into.provider_id, into.source), ledger.c.identifier.in_(identifiers), ~owed
    )
    known = {row.identifier: row for row in connection.execute(query)}
    return [
        Arrival(
            raw.name, raw.identifier, raw.stamp, row.edmo_code, row.local_id, row.sha256, valid=True, same_as=row.id
        )
        if (row := known.get(raw.identifier)) and row.sha256 == sha256(raw.xml)
        else raw
        for raw in chunk
    ]


def write(connection: Connection, settled: Batch) -> None:
    # Of two entries under one identifier, an invalid one speaks, so that it is asked for again.
    rank = func.row_number().over(partition_by=entry.c.identifier, order_by=[entry.c.valid, entry.c.id])
    deciding = case((entry.c.valid, func.coalesce(entry.c.same_as, entry.c.id)), else_=entry.c.id)
    received = (
        select(entry.c.identifier, entry.c.sha256, entry.c.stamp, deciding.label("entry_id"), rank.label("rank"))
        .where(entry.c.batch_id == settled.id, entry.c.identifier.is_not(None))
        .subquery()
    )
    source = literal(settled.provider_id), literal(settled.source.value)
    rows = select(*source, *received.c["identifier", "sha256", "stamp", "entry_id"]).where(received.c.rank == 1)
    dialects.upsert_from(connection, ledger, rows)
