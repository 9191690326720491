"""Holds the records of a batch that have a twin or are a doubtful update, until someone decides."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import batched
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    case,
    delete,
    exists,
    false,
    func,
    insert,
    select,
    true,
    update,
)

from cdi_core import dialects
from cdi_core.settings import Settings
from cdi_core.tables import batch, decision, entry, pair, record, version
from staging import entries, footprints, likeness
from staging.batches import Batch, Hold, Outcome, Status, standing
from staging.neighbours import Known, Neighbours, Twin, reach
from staging.outcomes import is_change, same_key

UPDATE = "update"
KEEP, DROP = "keep", "drop"

_TWINS_ELSEWHERE = 3
_RECORDS_AT_ONCE = 5000
_VALUES_PER_QUERY = 5000
_KNOWN = entry.c["id", "edmo_code", "local_id", "digest", "cell", "footprint"]


class Staged(NamedTuple):
    known: Known
    published: Known | None  # the version that it would replace


def refresh(connection: Connection, into: Batch, settings: Settings, only: Collection[int] | None = None) -> None:
    """Works out every hold of the batch afresh, or `only` those of some entries and of the dropped ones."""
    changes = standing(into.id) & is_change
    connection.execute(update(entry).where(entry.c.batch_id == into.id, entry.c.hold.is_not(None)).values(hold=None))
    connection.execute(delete(pair).where(pair.c.batch_id == into.id))
    was_dropped = exists().where(decision.c.digest == entry.c.digest, decision.c.verdict == DROP)
    dropped = still_dropped(connection, list(staged(connection, changes & was_dropped)), settings, into.id)
    entries.change(connection, {entry_id: {"hold": Hold.DROPPED} for entry_id in dropped})
    earlier = [
        number for number, checked in _open_batches(connection) if not into.checked_at or checked < into.checked_at
    ]
    scopes: Iterable[ColumnElement[bool]] = [true()] if only is None else map(entry.c.id.in_, _parts(only))
    rows = []
    for scope in scopes:
        for chunk in batched(
            staged(connection, changes & entry.c.hold.is_(None) & scope), _RECORDS_AT_ONCE, strict=False
        ):
            rows += [
                {"entry_id": own.entry_id, "other_entry_id": twin.other.entry_id, "batch_id": into.id}
                | {"kind": twin.kind, "reasons": twin.reasons}
                for own, twin in _twins(connection, chunk, into.id, earlier, settings)
            ]
    if rows:
        connection.execute(insert(pair), rows)
        held = entry.c.id.in_(select(pair.c.entry_id).where(pair.c.batch_id == into.id))
        connection.execute(update(entry).where(held).values(hold=Hold.UNDECIDED))


def staged(connection: Connection, chosen: ColumnElement[bool]) -> Iterator[Staged]:
    """In the order of their cells, so that neighbours come in the same chunk."""
    published = entry.alias("published")
    current = func.coalesce(record.c.version, record.c.withdrawn_version)
    query = (
        select(*_KNOWN, *published.c[tuple(_KNOWN.keys())])
        .outerjoin_from(entry, record, same_key)
        .outerjoin(version, (version.c.cdi_id == record.c.cdi_id) & (version.c.number == current))
        .outerjoin(published, published.c.id == version.c.entry_id)
        .where(chosen)
        .order_by(entry.c.cell)
    )
    for row in connection.execute(query, execution_options={"yield_per": _RECORDS_AT_ONCE}):
        yield Staged(_known(*row[:6]), _known(*row[6:]) if row[6] else None)


def still_dropped(connection: Connection, chosen: Sequence[Staged], settings: Settings, number: int = 0) -> set[int]:
    """A drop holds while its twin is published or staged. A twin that was dropped too must lead to one that is."""
    twins = defaultdict(set)
    for digest, twin, verdict in _decisions(connection, {one.known.digest for one in chosen}):
        if verdict == DROP:
            twins[digest].add(twin)
    cells = {cell for one in chosen for cell in reach(one.known.footprint, settings)}
    batches = [number, *(other for other, _ in _open_batches(connection))]
    own = {one.known.entry_id for one in chosen}
    present = {known.digest for known, _ in _in_cells(connection, cells, batches, false()) if known.entry_id not in own}
    dropped: set[int] = set()
    waiting, count = sorted(chosen), -1
    while count < len(dropped):
        count = len(dropped)
        for known, published in waiting:
            if not present.isdisjoint(twins[known.digest]) or (published and published.digest in twins[known.digest]):
                dropped.add(known.entry_id)
                present.add(known.digest)
        waiting = [one for one in waiting if one.known.entry_id not in dropped]
    return dropped


def _twins(
    connection: Connection, chunk: Sequence[Staged], number: int, earlier: list[int], settings: Settings
) -> Iterator[tuple[Known, Twin]]:
    reaches = [reach(one.known.footprint, settings) for one in chunk]
    # A published version that this batch replaces is compared in its new form.
    newer = entry.alias("newer")
    replaced = exists().where(
        newer.c.batch_id == number,
        newer.c.local_id == entry.c.local_id,
        newer.c.edmo_code == entry.c.edmo_code,
        newer.c.outcome.in_([Outcome.NEW, Outcome.UPDATED]) & newer.c.hold.is_(None) & ~newer.c.replaced,
    )
    cells = {cell for own in reaches for cell in own}
    around = list(_in_cells(connection, cells, [number, *earlier], replaced))
    inside = Neighbours((known for known, batch_id in around if batch_id == number), settings)
    outside = Neighbours((known for known, batch_id in around if batch_id != number), settings)
    kept = _kept(connection, {one.known.digest for one in chunk})
    kept |= _kept(connection, {twin for twins in kept.values() for twin in twins} - kept.keys())
    for (own, published), near in zip(chunk, reaches, strict=True):
        mine = kept.get(own.digest, set())
        is_settled = partial(_is_settled, mine, kept)
        if (
            published
            and published.digest not in mine
            and (doubts := list(likeness.doubts(own.footprint, published.footprint, settings)))
        ):
            yield own, Twin(published, UPDATE, doubts)
        for twin in outside.twins(own, near, _TWINS_ELSEWHERE, is_settled=is_settled) + inside.twins(
            own, near, 1, own.entry_id, is_settled
        ):
            yield own, twin


def _is_settled(mine: set[bytes], kept: dict[bytes, set[bytes]], other: Known) -> bool:
    """The two were kept against each other, or against the same record, as members of one group."""
    return other.digest in mine or any(other.digest in kept.get(twin, ()) for twin in mine)


def _in_cells(
    connection: Connection, cells: Collection[int], batches: list[int], left_out: ColumnElement[bool]
) -> Iterator[tuple[Known, int]]:
    """What the cells hold of these batches and of production, each with its batch's number."""
    is_published = exists().where(
        same_key,
        version.c.cdi_id == record.c.cdi_id,
        version.c.number == record.c.version,
        version.c.entry_id == entry.c.id,
    )
    goes_in = is_change & ~entry.c.replaced & entry.c.hold.is_distinct_from(Hold.DROPPED)
    # As one CASE, so that no planner leaves the index on cells for another.
    counts = case((entry.c.batch_id.in_(batches), goes_in), else_=is_published & ~left_out)
    query: Select[*tuple[Any, ...]] = select(*_KNOWN, entry.c.batch_id).where(counts)
    for some in _parts(cells):
        for row in connection.execute(query.where(dialects.among(connection, entry.c.cell, some))):
            yield _known(*row[:6]), row[6]


def _kept(connection: Connection, digests: Collection[bytes]) -> dict[bytes, set[bytes]]:
    kept = defaultdict(set)
    for digest, twin, verdict in _decisions(connection, digests):
        if verdict == KEEP:
            kept[digest].add(twin)
    return dict(kept)


def forget_keeps(connection: Connection, number: int) -> None:
    """Rolling a batch back says that letting its records in was wrong."""
    digests = select(entry.c.digest).where(entry.c.batch_id == number, entry.c.digest.is_not(None))
    own = decision.c.digest.in_(digests) | decision.c.twin_digest.in_(digests)
    connection.execute(delete(decision).where(decision.c.verdict == KEEP, own))


def _decisions(connection: Connection, digests: Collection[bytes]) -> Iterator[Sequence[Any]]:
    for some in _parts(digests):
        query = select(*decision.c["digest", "twin_digest", "verdict"]).where(decision.c.digest.in_(some))
        yield from connection.execute(query)


def _open_batches(connection: Connection) -> Sequence[Sequence[Any]]:
    """Numbers, with the time of their first check: of a pair across providers, the later batch is held."""
    is_open = batch.c.status.in_([Status.CHECKING, Status.DECISIONS, Status.REVIEW, Status.APPROVED])
    return connection.execute(
        select(*batch.c["id", "checked_at"]).where(is_open, batch.c.checked_at.is_not(None))
    ).all()


def _known(entry_id: int, edmo_code: int, local_id: str, digest: bytes, cell: int, footprint: bytes) -> Known:
    return Known(entry_id, (edmo_code, local_id), digest, cell, footprints.decode(footprint))


def _parts[T: (int, bytes)](values: Collection[T]) -> Iterable[tuple[T, ...]]:
    return batched(sorted(values), _VALUES_PER_QUERY, strict=False)
