"""Moves approved batches into production, and back out. Each batch is one transaction."""

from collections.abc import Iterator

from sqlalchemy import select

from cdi_core.database import Database
from cdi_core.tables import entry
from production import publishing
from staging import batches, outcomes
from staging.batches import Batch, Status


def promote_approved(database: Database, *, actor: str) -> Iterator[Batch]:
    with database.read() as connection:
        approved = batches.listed(connection, status=Status.APPROVED)
    for candidate in approved:
        with database.write() as connection:
            publishing.lock(connection)
            claimed = batches.get(connection, candidate.id, lock=True)
            # Taken back, removed or promoted by someone else since the list was made.
            if claimed.status is not Status.APPROVED:
                continue
            outcomes.refresh(connection, claimed.id)
            staged = select(*entry.c["id", "edmo_code", "local_id", "sha256"])
            staged = staged.where(batches.standing(claimed.id), outcomes.goes_in)
            publishing.publish(connection, staged.subquery(), claimed.id, actor=actor)
            counts = batches.count(connection, claimed.id)
            promoted = batches.move(connection, claimed, Status.PROMOTED, actor=actor, action="promote", counts=counts)
        yield promoted


def roll_back(database: Database, number: int, *, actor: str) -> Batch:
    """The next harvest asks for the batch's records again."""
    with database.write() as connection:
        publishing.lock(connection)
        claimed = batches.claim(connection, number, batches.before(Status.ROLLED_BACK), "rolled back")
        publishing.unpublish(connection, number, actor=actor)
        return batches.move(connection, claimed, Status.ROLLED_BACK, actor=actor, action="roll back")
