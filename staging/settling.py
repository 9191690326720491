"""Gives each received entry its outcome, and the batch its counts and status."""

from typing import Any

from msgspec.structs import replace
from sqlalchemy import Connection, exists, func, select

from cdi_core import dialects, tables
from cdi_core.database import Database
from cdi_core.settings import Settings
from cdi_core.tables import entry, finding
from cdi_core.times import now
from staging import batches, comparison, corrections, duplicates, ledger, outcomes, returns
from staging.batches import Batch, Origin, Status
from validation.rules import UNREADABLE_SOURCE

_BULK = 1000


def settle(database: Database, into: Batch, settings: Settings, *, actor: str) -> Batch:
    """Compares in many short transactions that nobody sees, then shows the result in one."""
    if into.counts.received > _BULK:
        dialects.refresh_statistics(database.engine, entry, finding)
    comparison.refuse_clashes(database, into, settings.workers)
    comparison.find_known(database, into, settings.workers)
    with database.write() as connection:
        claimed = batches.claim(connection, into.id, {into.status}, "checked")
        returned = returns.bring_back(connection, claimed, settings)
        corrections.replace_corrected(connection, claimed)
        outcomes.work_out(connection, (entry.c.batch_id == into.id) & ~entry.c.replaced)
        duplicates.refresh(connection, claimed, settings)
        values: dict[str, Any] = {
            "counts": batches.count(connection, into.id),
            "checked_at": claimed.checked_at or now(),
        }
        values["notice"] = " ".join(filter(None, [claimed.notice, returned])) or None
        warned = exists().where(finding.c.entry_id == entry.c.id)
        values["warned"] = connection.scalar(
            select(func.count()).where(batches.standing(into.id), outcomes.is_change, warned)
        )
        values |= (ending := _completeness(connection, claimed))
        status = _status(connection, replace(claimed, **ending), values["counts"])
        if status is not Status.FAILED:
            ledger.write(connection, claimed)
        settled = batches.move(connection, claimed, status, actor=actor, action="check", **values)
    if settled.counts.received > _BULK:
        dialects.refresh_statistics(database.engine, entry, tables.ledger)
    return settled


def _completeness(connection: Connection, claimed: Batch) -> dict[str, Any]:
    """An upload is complete unless a zip or folder in it is still unread."""
    if claimed.source is not Origin.UPLOAD:
        return {}
    unread = select(entry.c.name, finding.c.message).join(finding).order_by(entry.c.id).limit(1)
    gap = connection.execute(unread.where(batches.standing(claimed.id), finding.c.rule == UNREADABLE_SOURCE.id)).first()
    return {"complete": gap is None, "shortfall": f"{gap.name}: {gap.message}" if gap else None}


def _status(connection: Connection, claimed: Batch, counts: Any) -> Status:
    if counts["duplicates"]:
        return Status.DECISIONS
    if counts["new"] or counts["updated"] or counts["deleted"]:
        return Status.REVIEW
    if not claimed.complete:
        return Status.FAILED
    newly_invalid = exists().where(batches.standing(claimed.id), ~entry.c.valid, entry.c.same_as.is_(None))
    return Status.REJECTED if connection.scalar(select(newly_invalid)) else Status.EMPTY
