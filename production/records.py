"""Finds published records, their versions and their history."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct
from sqlalchemy import Connection, Select, select

from cdi_core import documents, tables
from cdi_core.errors import CdiError
from cdi_core.ids import resolve
from cdi_core.packing import Packed
from cdi_core.providers import Provider
from cdi_core.tables import change, provider_edmo, record


class Listing(Struct, frozen=True):
    provider: str
    edmo_code: int
    local_id: str
    cdi_id: int
    version: int | None  # the published one
    withdrawn_version: int | None


class Change(Struct, frozen=True):
    provider: str
    local_id: str
    cdi_id: int
    version: int | None  # the published one afterwards
    action: str
    batch: int | None
    at: datetime
    actor: str


def _listings() -> Select[*tuple[Any, ...]]:
    columns = record.c["edmo_code", "local_id", "cdi_id", "version", "withdrawn_version"]
    return select(tables.provider.c.name, *columns).select_from(record.join(provider_edmo).join(tables.provider))


def listed(connection: Connection, provider: Provider | None = None, *, withdrawn: bool = False) -> Iterator[Listing]:
    pointer = record.c.withdrawn_version if withdrawn else record.c.version
    query = _listings().where(pointer.is_not(None)).order_by(record.c.cdi_id)
    if provider:
        query = query.where(record.c.edmo_code.in_(provider.edmo_codes))
    return (Listing(*row) for row in connection.execute(query, execution_options={"yield_per": 5000}))


def find(connection: Connection, provider: Provider, ids: Sequence[str]) -> list[Listing]:
    """One listing for each ID, published now or not. Raises unless every ID names exactly one record."""

    def look_up(local_ids: Sequence[str]) -> Iterator[tuple[int, str, Listing]]:
        query = _listings().where(record.c.edmo_code.in_(provider.edmo_codes), record.c.local_id.in_(local_ids))
        return ((row.edmo_code, row.local_id, Listing(*row)) for row in connection.execute(query))

    return list(dict.fromkeys(resolve(ids, look_up, provider.name, "promoted record", "cdi record list").values()))


def history(connection: Connection, listing: Listing) -> list[Change]:
    columns = change.c["version", "action", "batch_id", "at", "actor"]
    rows = connection.execute(select(*columns).where(change.c.cdi_id == listing.cdi_id).order_by(change.c.id))
    return [Change(listing.provider, listing.local_id, listing.cdi_id, *row) for row in rows]


def document(connection: Connection, listing: Listing, number: int | None = None) -> Packed:
    """A version's XML and fields: by default the published one."""
    if (number := number or listing.version) is None:
        state = "was withdrawn" if listing.withdrawn_version else "was deleted or rolled back"
        raise CdiError(f"{listing.local_id} {state}. Ask for a --version; `cdi record history` lists them.")
    version = tables.version.c
    key = connection.scalar(select(version.sha256).where(version.cdi_id == listing.cdi_id, version.number == number))
    if key is None:
        raise CdiError(f"{listing.local_id} has no version {number}. `cdi record history` lists its versions.")
    return documents.fetch(connection, [key])[key]
