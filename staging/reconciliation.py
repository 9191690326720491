"""Compares what the service has with a data centre's own files."""

from collections.abc import Iterable, Iterator
from itertools import batched

from msgspec import Struct
from sqlalchemy import Connection, select

from cdi_core import documents
from cdi_core.canonical import content_hash
from cdi_core.packing import sha256
from cdi_core.raw import RawRecord
from cdi_core.reader import file_identifier, local_id
from cdi_core.tables import entry, provider_edmo, record, version
from cdi_core.xml import NotXmlError, parse
from staging import batches
from staging.batches import Outcome


class Difference(Struct, frozen=True):
    local_id: str | None
    difference: str  # missing, extra, different or unreadable
    file: str | None


def compare(connection: Connection, number: int, files: Iterable[RawRecord]) -> Iterator[Difference]:
    """The batch is taken together with the provider's production, since a weekly batch holds only changes."""
    provider_id = batches.get(connection, number).provider_id
    published = (
        select(record.c.local_id, version.c.sha256)
        .join_from(record, version, (version.c.cdi_id == record.c.cdi_id) & (version.c.number == record.c.version))
        .join(provider_edmo)
        .where(provider_edmo.c.provider_id == provider_id)
    )
    ours: dict[str, bytes | None] = dict(connection.execute(published).all())
    staged = select(*entry.c["local_id", "sha256", "outcome"]).where(
        batches.standing(number), entry.c.local_id.is_not(None)
    )
    for name, key, outcome in connection.execute(staged.order_by(entry.c.id)):
        ours[name] = key
        if outcome == Outcome.DELETED:
            del ours[name]
    unmatched = set(ours)
    for chunk in batched(files, 100, strict=False):
        named = [(raw, _local_id(raw)) for raw in chunk]
        stored = documents.fetch(connection, {key for _, name in named if (key := ours.get(name or ""))})
        for raw, name in named:
            unmatched.discard(name or "")
            if not name or name not in ours:
                yield Difference(name, "missing" if name else "unreadable", raw.name)
            elif (key := ours[name]) != sha256(raw.xml) and (
                not key or content_hash(stored[key].unpack_published()) != content_hash(raw.xml)
            ):
                yield Difference(name, "different", raw.name)
    yield from (Difference(name, "extra", None) for name in sorted(unmatched))


def _local_id(raw: RawRecord) -> str | None:
    try:
        return local_id(file_identifier(parse(raw.xml))) or None
    except NotXmlError:
        return None
