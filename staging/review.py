"""A provider's word on its batch."""

from cdi_core.database import Database
from cdi_core.errors import CdiError
from staging import batches
from staging.batches import Batch, Status


def approve(database: Database, number: int, *, data_ready: bool, actor: str) -> Batch:
    with database.write() as connection:
        claimed = batches.claim(connection, number, batches.before(Status.APPROVED), "approved")
        if not data_ready:
            raise CdiError(
                f"Batch {number} needs the provider's word that its coupling table and data files are ready. "
                "Add --data-ready once they are."
            )
        return batches.move(connection, claimed, Status.APPROVED, actor=actor, action="approve")


def unapprove(database: Database, number: int, *, actor: str) -> Batch:
    with database.write() as connection:
        claimed = batches.claim(connection, number, {Status.APPROVED}, "taken back")
        return batches.move(connection, claimed, Status.REVIEW, actor=actor, action="unapprove")


def remove(database: Database, number: int, *, actor: str) -> Batch:
    """Ends an open batch. The next harvest asks for its records again."""
    with database.write() as connection:
        claimed = batches.claim(connection, number, batches.before(Status.REMOVED), "removed")
        return batches.move(connection, claimed, Status.REMOVED, actor=actor, action="remove")
