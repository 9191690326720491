"""Takes records out of production at once, and puts them back. Neither needs a batch."""

from collections.abc import Sequence

from cdi_core import audit
from cdi_core.database import Database
from cdi_core.errors import CdiError, excerpt
from cdi_core.providers import Provider
from production import publishing, records
from production.records import Listing


def set_withdrawn(
    database: Database, provider: Provider, ids: Sequence[str], withdrawn: bool, *, actor: str
) -> list[Listing]:
    """Withdraws or reinstates all of the records, or none. One that is so already is left alone."""
    action, act = ("withdraw", publishing.withdraw) if withdrawn else ("reinstate", publishing.reinstate)
    with database.write() as connection:
        publishing.lock(connection)
        found = records.find(connection, provider, ids)
        if gone := next((one for one in found if not one.version and not one.withdrawn_version), None):
            raise CdiError(
                f"{gone.local_id} was deleted or rolled back, so there is nothing to {action}. Leave it out."
            )
        if chosen := [one for one in found if bool(one.version) == withdrawn]:
            act(connection, [one.cdi_id for one in chosen], actor=actor)
            detail = f"{len(chosen):,}: {excerpt(', '.join(one.local_id for one in chosen), 500)}"
            audit.note(connection, actor, action, detail, provider_id=provider.id)
        return records.find(connection, provider, ids)
