"""Brings back dropped uploads whose twin has gone. A harvest asks for its own dropped records again anyway."""

from itertools import batched

from sqlalchemy import Connection, exists, false, insert, literal, select, true

from cdi_core.errors import excerpt
from cdi_core.settings import Settings
from cdi_core.tables import batch, entry, record, version
from staging import duplicates
from staging.batches import Batch, Hold, Status
from staging.outcomes import same_key

_COPIED = "position", "name", "edmo_code", "local_id", "sha256", "seen_at", "cell", "digest", "footprint"


def bring_back(connection: Connection, into: Batch, settings: Settings) -> str | None:
    """Adds them to the batch as entries that are yet to be settled, and returns a notice that names them."""
    ended = batch.c.status.in_([Status.PROMOTED, Status.EMPTY, Status.REJECTED])
    outdated = exists().where(same_key, version.c.cdi_id == record.c.cdi_id, version.c.entry_id > entry.c.id)
    sent = entry.alias("sent")
    sent_again = exists().where(
        sent.c.batch_id == into.id, sent.c.local_id == entry.c.local_id, sent.c.edmo_code == entry.c.edmo_code
    )
    parked = (
        (entry.c.hold == Hold.DROPPED)
        & entry.c.identifier.is_(None)
        & entry.c.batch_id.in_(select(batch.c.id).where(batch.c.provider_id == into.provider_id, ended))
        & ~outdated.correlate(entry)
        & ~sent_again
    )
    everything = sorted(duplicates.staged(connection, parked))
    newest = {one.known.key: one for one in everything}
    stay = duplicates.still_dropped(connection, list(newest.values()), settings)
    returning = {key: one.known.entry_id for key, one in newest.items() if one.known.entry_id not in stay}
    for some in batched(returning.values(), 5000, strict=False):
        rows = select(literal(into.id), literal(1), true(), false(), false(), false(), *entry.c[_COPIED]).where(
            entry.c.id.in_(some)
        )
        connection.execute(
            insert(entry).from_select(
                ["batch_id", "delivery", "valid", "repeated", "replaced", "deletes", *_COPIED], rows
            )
        )
    names = excerpt(", ".join(local_id for _, local_id in returning), 200)
    return (
        f"Dropped earlier, and back because the twin has gone or the drop was taken back: {names}."
        if returning
        else None
    )
