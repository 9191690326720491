"""A batch, its statuses and the moves between them."""

from collections.abc import Collection
from datetime import date, datetime
from enum import StrEnum
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, func, insert, select, update

from cdi_core import audit
from cdi_core.errors import BusyError, CdiError
from cdi_core.tables import OPEN_STATUSES, batch, entry, provider
from cdi_core.times import now


class Status(StrEnum):
    RECEIVING = "receiving"
    CHECKING = "checking"
    DECISIONS = "decisions"
    REVIEW = "review"
    APPROVED = "approved"
    PROMOTED = "promoted"
    ROLLED_BACK = "rolled_back"
    EMPTY = "empty"
    REJECTED = "rejected"
    FAILED = "failed"
    REMOVED = "removed"


_SETTLED = {Status.DECISIONS, Status.REVIEW, Status.EMPTY, Status.REJECTED, Status.FAILED}
MOVES: dict[Status, set[Status]] = {
    Status.RECEIVING: {Status.CHECKING, Status.FAILED, Status.REMOVED},
    Status.CHECKING: {Status.CHECKING, Status.REMOVED, *_SETTLED},
    # A corrected upload settles the batch anew.
    Status.DECISIONS: {Status.CHECKING, Status.REMOVED, *_SETTLED},
    Status.REVIEW: {Status.APPROVED, Status.CHECKING, Status.REMOVED, *_SETTLED},
    Status.APPROVED: {Status.DECISIONS, Status.REVIEW, Status.PROMOTED, Status.REMOVED},
    Status.PROMOTED: {Status.ROLLED_BACK},
    Status.REJECTED: {Status.CHECKING},
}


class Origin(StrEnum):
    CSW = "csw"
    UPLOAD = "upload"


class Outcome(StrEnum):
    NEW = "new"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    INVALID = "invalid"
    DELETED = "deleted"
    REPEATED = "repeated"  # a second copy of another entry
    WITHDRAWN = "withdrawn"  # kept out, because its record is withdrawn


class Hold(StrEnum):
    UNDECIDED = "undecided"  # a duplicate or a doubtful update
    DROPPED = "dropped"


class Counts(Struct, frozen=True):
    received: int = 0
    new: int = 0
    updated: int = 0
    unchanged: int = 0
    invalid: int = 0
    duplicates: int = 0
    dropped: int = 0
    deleted: int = 0


class Batch(Struct, frozen=True, rename={"id": "batch"}):
    id: int
    provider: str
    provider_id: int
    source: Origin
    address: str | None
    since: date | None
    status: Status
    complete: bool
    shortfall: str | None
    warned: int
    notice: str | None
    waits_for: str | None
    counts: Counts
    started_at: datetime
    checked_at: datetime | None
    changed_at: datetime

    @property
    def next_step(self) -> str | None:
        return {
            Status.RECEIVING: f"If it was interrupted, harvest again to go on. `cdi batch remove {self.id}` ends it.",
            Status.CHECKING: self.waits_for or f"If nothing is checking it, run `cdi batch recheck {self.id}`.",
            Status.DECISIONS: f"See `cdi batch duplicates {self.id}`, then `cdi batch keep` or `cdi batch drop`.",
            Status.REVIEW: f"Approve it with `cdi batch approve {self.id} --data-ready`, or remove it.",
            Status.APPROVED: f"Publish it with `cdi promote`, or take that back with `cdi batch unapprove {self.id}`.",
            Status.REJECTED: "Mend the records, then harvest or submit again.",
        }.get(self.status)


def where(connection: Connection, *conditions: ColumnElement[bool], lock: bool = False) -> list[Batch]:
    query = select(batch, provider.c.name.label("provider"), batch.c.id.label("batch")).join(provider)
    query = query.where(*conditions).order_by(batch.c.id)
    rows = connection.execute(query.with_for_update(of=batch, key_share=True) if lock else query)
    return [msgspec.convert(row, Batch, from_attributes=True) for row in rows]


def listed(connection: Connection, provider_id: int | None = None, status: Status | None = None) -> list[Batch]:
    wanted = {batch.c.provider_id: provider_id, batch.c.status: status}
    return where(connection, *(column == value for column, value in wanted.items() if value is not None))


def get(connection: Connection, number: int, *, lock: bool = False) -> Batch:
    if found := where(connection, batch.c.id == number, lock=lock):
        return found[0]
    raise CdiError(f"There is no batch {number}. See `cdi batch list`.")


def open_batch(connection: Connection, provider_id: int) -> Batch | None:
    found = where(connection, batch.c.provider_id == provider_id, batch.c.status.in_(OPEN_STATUSES), lock=True)
    return found[0] if found else None


def start(
    connection: Connection,
    provider_id: int,
    source: Origin,
    address: str | None = None,
    since: date | None = None,
    *,
    moves_watermark: bool = False,
    actor: str,
) -> Batch:
    row: dict[str, Any] = {"provider_id": provider_id, "source": source, "address": address, "since": since}
    row |= {"moves_watermark": moves_watermark, "status": Status.RECEIVING, "complete": False}
    row |= {"counts": msgspec.structs.asdict(Counts()), "started_at": (started := now()), "changed_at": started}
    number = connection.execute(insert(batch).values(row).returning(batch.c.id)).scalar_one()
    action = "harvest" if source is Origin.CSW else "submit"
    audit.note(connection, actor, action, address or "", provider_id=provider_id, batch_id=number)
    return get(connection, number)


def busy(found: Batch) -> CdiError:
    return BusyError(f"{found.provider} has open batch {found.id}, with status {found.status}. {found.next_step}")


def claim(connection: Connection, number: int, allowed: Collection[Status], done: str) -> Batch:
    """Locks the batch for this transaction, if its status lets it be `done`."""
    found = get(connection, number, lock=True)
    if found.status not in allowed:
        remedy = found.next_step or "See `cdi batch list` for the open batches."
        raise CdiError(f"Batch {number} cannot be {done}: its status is {found.status}. {remedy}")
    return found


def before(status: Status) -> set[Status]:
    return {start for start, ends in MOVES.items() if status in ends}


def move(connection: Connection, claimed: Batch, status: Status, *, actor: str, action: str, **values: Any) -> Batch:
    assert status in MOVES[claimed.status], f"{claimed.status} cannot become {status}"
    values = {"status": status, "changed_at": now(), "waits_for": None} | values
    connection.execute(update(batch).where(batch.c.id == claimed.id).values(values))
    detail = f"{claimed.status} -> {status}"
    audit.note(connection, actor, action, detail, provider_id=claimed.provider_id, batch_id=claimed.id)
    return get(connection, claimed.id)


def standing(number: int) -> ColumnElement[bool]:
    """The entries that count: settled, and not replaced by a corrected upload."""
    return (entry.c.batch_id == number) & entry.c.outcome.is_not(None) & ~entry.c.replaced


# What an entry is counted and listed as.
state = func.coalesce(entry.c.hold, entry.c.outcome)


def count(connection: Connection, number: int) -> dict[str, int]:
    found = dict(connection.execute(select(state, func.count()).where(standing(number)).group_by(state)).all())
    received, undecided = sum(found.values()) - found.get(Outcome.DELETED, 0), found.pop(Hold.UNDECIDED, 0)
    dropped = sum(found.pop(kind, 0) for kind in (Outcome.REPEATED, Outcome.WITHDRAWN, Hold.DROPPED))
    return msgspec.structs.asdict(Counts(received=received, duplicates=undecided, dropped=dropped, **found))
