"""Stages the records that have gone from a source, to be reviewed like any change."""

from collections.abc import Collection
from itertools import batched

from sqlalchemy import Connection, delete, exists, insert, select

from cdi_core.tables import batch, entry, record, version
from cdi_core.tables import ledger as ledger_table
from cdi_core.times import now
from staging import ledger
from staging.batches import Batch

# A source that loses more than this at once has more likely broken than been tidied.
_SHARP_SHARE, _SHARP_COUNT = 0.2, 10


def stage(connection: Connection, into: Batch, gone: Collection[str], *, confirmed: bool) -> str | None:
    """Returns a warning instead, where the source has shrunk sharply."""
    if not gone:
        return None
    fate, own = ledger.fate, ledger.of(into.provider_id, into.source)
    rows = ledger.with_fate(ledger_table, ledger_table.c.entry_id)
    # A source deletes only what it supplied: never an upload, not even one that corrected its batch.
    supplier = entry.alias("supplier")
    supplied = exists().where(
        record.c.edmo_code == fate.c.edmo_code,
        record.c.local_id == fate.c.local_id,
        version.c.cdi_id == record.c.cdi_id,
        version.c.number == record.c.version,
        supplier.c.id == version.c.entry_id,
        supplier.c.identifier.is_not(None),
        batch.c.id == supplier.c.batch_id,
        batch.c.provider_id == into.provider_id,
    )
    # The record may only have got another identifier, such as its missing URN prefix.
    renamed = exists().where(
        entry.c.batch_id == into.id, entry.c.local_id == fate.c.local_id, entry.c.edmo_code == fate.c.edmo_code
    )
    query = select(ledger_table.c.identifier, fate.c.edmo_code, fate.c.local_id, supplied, renamed).select_from(rows)
    known_keys = connection.execute(query.where(own)).all()
    staying = {(code, local_id) for name, code, local_id, _, came in known_keys if name not in gone or came}
    deleted = {(code, local_id): name for name, code, local_id, ours, _ in known_keys if name in gone and ours}
    deleted = {key: name for key, name in deleted.items() if key not in staying}
    had = sum(ours for *_, ours, _came in known_keys)
    if deleted and not confirmed and (len(deleted) == had or len(deleted) > max(_SHARP_COUNT, had * _SHARP_SHARE)):
        return (
            f"{len(deleted):,} of the {had:,} records that this source has in production are gone. Their deletion is "
            "held: check the server, and if they are meant to go, harvest again with --allow-deletions."
        )
    for some in batched(set(gone).difference(deleted.values()), 5000, strict=False):
        connection.execute(delete(ledger_table).where(own, ledger_table.c.identifier.in_(some)))
    shared = {"batch_id": into.id, "delivery": 1, "position": 0, "seen_at": now(), "deletes": True}
    shared |= {"valid": True, "repeated": False, "replaced": False}
    if deleted:
        keys = (
            {"name": name, "identifier": name, "edmo_code": key[0], "local_id": key[1]} for key, name in deleted.items()
        )
        connection.execute(insert(entry), [shared | key for key in keys])
    return None
