"""Tells new content from old. Bytes are compared first, and the canonical form only where they differ."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import batched, groupby
from typing import Any

from sqlalchemy import exists, func, select

from cdi_core import documents, parallel
from cdi_core.database import Database
from cdi_core.errors import excerpt
from cdi_core.packing import Packed
from cdi_core.tables import batch, entry, ledger, record, version
from staging import entries, rules
from staging import ledger as ledgers
from staging.batches import Batch, Origin, Status
from staging.inspection import content_hashes
from staging.outcomes import same_key

type Hashes = dict[bytes, bytes]


def _hashed[T](
    database: Database, chunks: Iterable[T], needed: Callable[[T], set[bytes]], workers: int
) -> Iterator[tuple[T, Hashes]]:
    def with_documents(chunk: T) -> tuple[T, dict[bytes, Packed]]:
        with database.read() as connection:
            return chunk, documents.fetch(connection, needed(chunk))

    return parallel.spread(content_hashes, map(with_documents, chunks), workers)


def refuse_clashes(database: Database, into: Batch, workers: int) -> None:
    """Refuses different records that came together under one key, and drops mere repeats."""
    key = entry.c["local_id", "edmo_code", "delivery"]
    crowd = func.count().over(partition_by=key).label("crowd")
    keyed = select(*key, *entry.c["id", "name", "sha256", "valid"], crowd)
    keyed = keyed.where(entries.pending(into.id), entry.c.local_id.is_not(None), entry.c.edmo_code.is_not(None))
    shared = keyed.subquery()
    query = select(shared).where(shared.c.crowd > 1).order_by(*shared.c["local_id", "edmo_code", "delivery", "id"])
    with database.read() as connection:
        rows = connection.execute(query).all()
    keys = batched({row.sha256 for row in rows}, parallel.CHUNK_RECORDS, strict=False)
    hashes = {key: value for _, some in _hashed(database, keys, set, workers) for key, value in some.items()}
    clashes: dict[int, str] = {}
    repeats: dict[int, str] = {}
    for _, grouped in groupby(rows, lambda row: row[: len(key)]):
        first, *others = group = list(grouped)
        if rival := next((row for row in others if hashes[row.sha256] != hashes[first.sha256]), None):
            for row in group:
                other = rival if hashes[row.sha256] == hashes[first.sha256] else first
                clashes[row.id] = (
                    f"A different record came under the same id ({excerpt(other.name, 200)}), so both are refused. "
                    "Give each its own LOCAL_CDI_ID, or send only the right one."
                )
        else:
            kept, *copies = [row for row in group if row.valid] or [first]
            repeats |= {row.id: f"This is a copy of {excerpt(kept.name, 200)}, and was taken once." for row in copies}
    with database.write() as connection:
        entries.change(connection, {entry_id: {"valid": False, "same_as": None} for entry_id in clashes})
        entries.remark(connection, rules.SAME_ID, clashes)
        entries.change(connection, {entry_id: {"repeated": True} for entry_id in repeats})
        entries.remark(connection, rules.REPEATED, repeats)


def find_known(database: Database, into: Batch, workers: int) -> None:
    """Sets `same_as` for entries with the content that their source last sent, or that production holds."""
    fate = ledgers.fate
    # An invalid entry is known only as the same invalid record, and a valid one only if nothing is owed.
    told = (entry.c.valid & ~ledgers.owed) | (~entry.c.valid & ~fate.c.valid)
    # Subqueries, not a join: entries have no index by identifier, so they must be the side that leads.
    own_row = ledgers.of(into.provider_id, into.source) & (ledger.c.identifier == entry.c.identifier)
    last_sha256, last_entry = (
        select(column).where(own_row).correlate(entry).scalar_subquery() for column in ledger.c["sha256", "entry_id"]
    )
    sent = (
        select(entry.c.id, entry.c.sha256, last_sha256)
        .select_from(ledgers.with_fate(entry, last_entry))
        .where(fate.c.batch_id != into.id)
    )
    current = func.coalesce(record.c.version, record.c.withdrawn_version)
    published = (
        select(entry.c.id, entry.c.sha256, version.c.sha256)
        .join_from(entry, record, same_key)
        .join(version, (version.c.cdi_id == record.c.cdi_id) & (version.c.number == current))
    )
    is_withdrawn = exists().where(same_key, record.c.withdrawn_version.is_not(None))
    for column, query in [
        ("same_as", sent.add_columns(fate.c.id).where(told)),
        ("same_as", published.add_columns(version.c.entry_id).where(entry.c.valid)),
        # Content that is only asked for again is no younger than it was, and so cannot end a withdrawal.
        ("seen_at", sent.add_columns(fate.c.seen_at).where(is_withdrawn)),
    ]:
        unmatched = query.where(entries.pending(into.id), entry.c.same_as.is_(None), ~entry.c.deletes)
        pages = ([tuple(row) for row in page] for page in entries.pages(database, unmatched, parallel.CHUNK_RECORDS))
        for page, hashes in _hashed(database, pages, _differing, workers):
            same = {
                entry_id: {column: value}
                for entry_id, received, earlier, value in page
                if hashes.get(received, received) == hashes.get(earlier, earlier)
            }
            with database.write() as connection:
                entries.change(connection, same)
    if into.source is Origin.CSW:
        _find_known_faults(database, into)


def _find_known_faults(database: Database, into: Batch) -> None:
    """The ledger cannot know a record without an identifier, or the second under one; the last harvest can."""
    harvests = (batch.c.provider_id == into.provider_id) & (batch.c.source == Origin.CSW) & (batch.c.id < into.id)
    refused = select(entry.c.sha256, entry.c.id).where(~entry.c.valid, entry.c.sha256.is_not(None))
    with database.write() as connection:
        if not (fresh := connection.execute(refused.where(entries.pending(into.id), entry.c.same_as.is_(None))).all()):
            return
        last = connection.scalar(select(func.max(batch.c.id)).where(harvests, batch.c.status != Status.FAILED))
        before = dict(connection.execute(refused.where(entry.c.batch_id == last)).all())
        entries.change(connection, {entry_id: {"same_as": before[key]} for key, entry_id in fresh if key in before})


def _differing(page: Sequence[tuple[Any, ...]]) -> set[bytes]:
    return {key for _, received, earlier, _ in page if received != earlier for key in (received, earlier) if key}
