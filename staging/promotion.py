"""Moves approved batches into production, and back out. Each batch is one transaction."""

from collections.abc import Iterator

from sqlalchemy import Connection, select

from cdi_core.database import Database
from cdi_core.settings import Settings
from cdi_core.tables import entry
from production import publishing
from staging import batches, duplicates, outcomes
from staging.batches import Batch, Hold, Status


def promote_approved(database: Database, settings: Settings, *, actor: str) -> Iterator[Batch]:
    """Gives each batch as it ends up: promoted, or sent back because its duplicates have changed."""
    with database.read() as connection:
        approved = batches.listed(connection, status=Status.APPROVED)
    for candidate in approved:
        with database.write() as connection:
            publishing.lock(connection)
            claimed = batches.get(connection, candidate.id, lock=True)
            # Taken back, removed or promoted by someone else since the list was made.
            if claimed.status is not Status.APPROVED:
                continue
            result = _promote(connection, claimed, settings, actor)
        yield result


def _promote(connection: Connection, claimed: Batch, settings: Settings, actor: str) -> Batch:
    dropped = select(entry.c.id).where(entry.c.batch_id == claimed.id, entry.c.hold == Hold.DROPPED)
    approved_without = set(connection.scalars(dropped))
    outcomes.work_out(connection, batches.standing(claimed.id))
    duplicates.refresh(connection, claimed, settings)
    counts = batches.count(connection, claimed.id)
    if counts["duplicates"] or approved_without.difference(connection.scalars(dropped)):
        status = Status.DECISIONS if counts["duplicates"] else Status.REVIEW
        return batches.move(connection, claimed, status, actor=actor, action="send back", counts=counts)
    staged = select(*entry.c["id", "edmo_code", "local_id", "sha256"])
    staged = staged.where(batches.standing(claimed.id), outcomes.goes_in)
    publishing.publish(connection, staged.subquery(), claimed.id, actor=actor)
    return batches.move(connection, claimed, Status.PROMOTED, actor=actor, action="promote", counts=counts)


def roll_back(database: Database, number: int, *, actor: str) -> Batch:
    """The next harvest asks for the batch's records again."""
    with database.write() as connection:
        publishing.lock(connection)
        claimed = batches.claim(connection, number, batches.before(Status.ROLLED_BACK), "rolled back")
        publishing.unpublish(connection, number, actor=actor)
        duplicates.forget_keeps(connection, number)
        return batches.move(connection, claimed, Status.ROLLED_BACK, actor=actor, action="roll back")
