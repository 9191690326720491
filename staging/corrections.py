"""Lets an upload into an open batch replace what it corrects."""

from pathlib import PureWindowsPath

from sqlalchemy import Connection, exists, select, update

from cdi_core.tables import entry, provider_edmo
from staging import entries
from staging.batches import Batch


def replace_corrected(connection: Connection, into: Batch) -> None:
    if (last := entries.next_delivery(connection, into.id) - 1) > 1:
        _by_id(connection, into)
        _by_name(connection, into, last)


def _by_id(connection: Connection, into: Batch) -> None:
    later = entry.alias("later")
    # The mistake in a refused record may have been its EDMO code, unless that code is the provider's.
    owned = exists().where(
        provider_edmo.c.edmo_code == entry.c.edmo_code, provider_edmo.c.provider_id == into.provider_id
    )
    corrected = exists().where(
        later.c.batch_id == into.id,
        later.c.local_id == entry.c.local_id,
        later.c.delivery > entry.c.delivery,
        (later.c.edmo_code == entry.c.edmo_code) | ~owned.correlate(entry),
        # An invalid upload never displaces a valid record.
        later.c.valid | ~entry.c.valid,
    )
    connection.execute(
        update(entry).where(entry.c.batch_id == into.id, ~entry.c.replaced, corrected).values(replaced=True)
    )


def _by_name(connection: Connection, into: Batch, last: int) -> None:
    """A refused file is replaced by one with its path; one that showed no id, by one with its name in any folder."""
    own = (entry.c.batch_id == into.id) & ~entry.c.replaced
    refused = select(*entry.c["id", "name", "local_id"]).where(own, ~entry.c.valid, entry.c.delivery < last)
    if not (rows := connection.execute(refused).all()):
        return
    uploaded = map(PureWindowsPath, connection.scalars(select(entry.c.name).where(own, entry.c.delivery == last)))
    # A zip or folder that could not be read is mended by what now comes out of it.
    paths = {path for file in uploaded for path in (file, *file.parents)}
    names = {path.name for path in paths if path.suffix}
    mended = [
        row.id
        for row in rows
        if (path := PureWindowsPath(row.name)) in paths or (not row.local_id and path.name in names)
    ]
    entries.change(connection, {entry_id: {"replaced": True} for entry_id in mended})
