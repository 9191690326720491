"""Stored XML and fields, found by the SHA-256 of the XML."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, insert, select

from cdi_core import dialects
from cdi_core.packing import Packed
from cdi_core.tables import dictionary, document


def store(connection: Connection, documents: Mapping[bytes, Packed]) -> None:
    """Stores those of one `pack` call that are not there yet."""
    known = set(connection.scalars(select(document.c.sha256).where(document.c.sha256.in_(documents))))
    # Sorted, so that two writers of the same documents cannot deadlock.
    if not (new := sorted(documents.keys() - known)):
        return
    shared = insert(dictionary).values(content=documents[new[0]].dictionary).returning(dictionary.c.id)
    dictionary_id = connection.scalar(shared)
    parts = "xml", "fields", "repaired"
    rows = [
        {"sha256": key, "dictionary_id": dictionary_id} | {part: getattr(documents[key], part) for part in parts}
        for key in new
    ]
    connection.execute(dialects.insert_new(connection, document), rows)


def fetch(connection: Connection, keys: Collection[bytes]) -> dict[bytes, Packed]:
    rows = connection.execute(select(document).where(document.c.sha256.in_(keys))).all()
    used = dictionary.c.id.in_({row.dictionary_id for row in rows})
    dictionaries = {row.id: row.content for row in connection.execute(select(dictionary).where(used))}
    return {row.sha256: Packed(dictionaries[row.dictionary_id], row.xml, row.fields, row.repaired) for row in rows}
