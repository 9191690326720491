"""A provider's word on duplicates and doubtful updates. It is remembered until either record changes."""

from collections.abc import Iterator, Sequence
from itertools import batched

from msgspec import Struct
from sqlalchemy import Connection, exists, literal, select, union, update

from cdi_core import audit, dialects, ids
from cdi_core.database import Database
from cdi_core.errors import CdiError, excerpt
from cdi_core.settings import Settings
from cdi_core.tables import batch, decision, entry, pair, provider
from staging import batches, duplicates
from staging.batches import Batch, Hold, Status
from staging.duplicates import DROP, KEEP, UPDATE

_DECIDABLE = {Status.DECISIONS, Status.REVIEW}
# A drop can be taken back after its batch has ended too; the next harvest or upload then brings the record.
_ENDED = {Status.PROMOTED, Status.EMPTY, Status.REJECTED}
_other = entry.alias("other")


class Pair(Struct, frozen=True):
    edmo_code: int
    local_id: str
    other_provider: str
    other_edmo_code: int
    other_local_id: str
    other_batch: int
    kind: str
    reasons: list[str]
    decision: str | None


def pairs(connection: Connection, number: int, *, decided: bool = False) -> Iterator[Pair]:
    """Those that wait, grouped by twin; with `decided`, then those that no longer do."""
    batches.get(connection, number)
    waiting = pair.join(entry, entry.c.id == pair.c.entry_id), pair, literal(None), pair.c.batch_id == number
    done = (
        decision.join(entry, entry.c.digest == decision.c.digest),
        decision,
        decision.c.verdict,
        batches.standing(number) & ((decision.c.verdict == DROP) | (decision.c.other_entry_id < entry.c.id)),
    )
    for source, table, verdict, chosen in [waiting, done] if decided else [waiting]:
        query = (
            select(*entry.c["edmo_code", "local_id"], provider.c.name, *_other.c["edmo_code", "local_id", "batch_id"])
            .add_columns(table.c.kind, table.c.reasons, verdict)
            .select_from(source.join(_other, _other.c.id == table.c.other_entry_id))
            .join(batch, batch.c.id == _other.c.batch_id)
            .join(provider)
            .where(chosen)
            .order_by(_other.c.id, entry.c.id)
        )
        yield from (Pair(*row) for row in connection.execute(query, execution_options={"yield_per": 2000}))


def decide(
    database: Database, settings: Settings, number: int, verdict: str, typed: Sequence[str] | None, *, actor: str
) -> Batch:
    """Keeps or drops the named records, or with None all that wait. One id that cannot be decided changes nothing."""
    with database.write() as connection:
        allowed = _DECIDABLE | (_ENDED if verdict == KEEP and typed else set())
        claimed = batches.claim(connection, number, allowed, "decided on")
        involved = _involved(connection, number)
        waiting = select(pair.c.entry_id).where(pair.c.batch_id == number).distinct()
        chosen = _named(connection, number, typed, involved) if typed else list(connection.scalars(waiting))
        # A dropped update leaves its published version in place, which may be the twin of any record here.
        updates = connection.scalar(select(exists().where(pair.c.batch_id == number, pair.c.kind == UPDATE)))
        for some in batched(chosen, 5000, strict=False):
            _remember(connection, number, verdict, some)
        detail = f"{len(chosen):,}: {excerpt(', '.join(typed or ['all that waited']), 500)}"
        audit.note(connection, actor, verdict, detail, provider_id=claimed.provider_id, batch_id=number)
        if claimed.status in _ENDED:
            return claimed
        duplicates.refresh(connection, claimed, settings, only=None if updates else involved)
        if verdict == DROP and typed:
            _require_dropped(connection, number, chosen)
        counts = batches.count(connection, number)
        status = Status.DECISIONS if counts["duplicates"] else Status.REVIEW
        return batches.move(connection, claimed, status, actor=actor, action="decide", counts=counts)


def _involved(connection: Connection, number: int) -> set[int]:
    """The entries that a decision can touch: either side of a pair, waiting or decided."""
    own = batches.standing(number)
    decided = (
        select(entry.c.id, decision.c.other_entry_id).join(decision, decision.c.digest == entry.c.digest).where(own)
    )
    waiting = select(pair.c.entry_id, pair.c.other_entry_id).where(pair.c.batch_id == number)
    return {entry_id for both in connection.execute(union(decided, waiting)) for entry_id in both}


def _named(connection: Connection, number: int, typed: Sequence[str], involved: set[int]) -> list[int]:
    def candidates(local_ids: Sequence[str]) -> Iterator[tuple[int, str, int]]:
        query = select(*entry.c["edmo_code", "local_id", "id"]).where(
            batches.standing(number), entry.c.cell.is_not(None)
        )
        return (tuple(row) for row in connection.execute(query.where(entry.c.local_id.in_(local_ids))))

    found = ids.resolve(typed, candidates, f"Batch {number}", "new or updated record", f"cdi batch records {number}")
    for name, entry_id in found.items():
        if entry_id not in involved:
            raise CdiError(
                f"'{excerpt(name)}' is no duplicate or doubtful update. See `cdi batch duplicates {number}`."
            )
    return list(found.values())


def _remember(connection: Connection, number: int, verdict: str, chosen: Sequence[int]) -> None:
    # For a record that does not wait, this is a change of mind.
    at_rest = entry.c.id.in_(chosen) & entry.c.hold.is_distinct_from(Hold.UNDECIDED)
    connection.execute(
        update(decision).where(decision.c.digest.in_(select(entry.c.digest).where(at_rest))).values(verdict=verdict)
    )
    waiting, twin = pair.c.entry_id, pair.c.other_entry_id
    # Within a batch, either record of a pair can be the one that is named.
    ways = [(waiting, twin, waiting.in_(chosen)), (twin, waiting, at_rest)]
    if verdict == KEEP:
        # That two records are distinct holds both ways. That an update was right does not bless its undoing.
        ways += [(twin, waiting, waiting.in_(chosen) & (pair.c.kind != UPDATE))]
        ways += [(waiting, twin, twin.in_(select(entry.c.id).where(at_rest).correlate(None)))]
    for own, other, named in ways:
        rows = (
            select(entry.c.digest, _other.c.digest, other, pair.c.kind, pair.c.reasons, literal(verdict))
            .join_from(pair, entry, entry.c.id == own)
            .join(_other, _other.c.id == other)
            .where(pair.c.batch_id == number, named)
        )
        dialects.upsert_from(connection, decision, rows)


def _require_dropped(connection: Connection, number: int, chosen: Sequence[int]) -> None:
    dropped = set(
        connection.scalars(select(entry.c.id).where(entry.c.batch_id == number, entry.c.hold == Hold.DROPPED))
    )
    if left := next((entry_id for entry_id in chosen if entry_id not in dropped), None):
        name = connection.scalar(select(entry.c.local_id).where(entry.c.id == left)) or ""
        raise CdiError(
            f"'{excerpt(name)}' cannot be dropped: no twin of it would be left. Keep one of each pair, "
            f"or run `cdi batch recheck {number}` if its twin has gone meanwhile."
        )
