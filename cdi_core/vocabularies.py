"""The code lists in the database."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from msgspec import Struct
from sqlalchemy import Connection, delete, func, insert, select

from cdi_core import audit, dialects, limits
from cdi_core.code_lists import Vocabularies
from cdi_core.database import Database
from cdi_core.errors import CdiError
from cdi_core.tables import term, vocabulary
from cdi_core.times import now


class LoadedList(Struct, frozen=True):
    list: str
    terms: int
    source: str
    loaded_at: datetime


def load_files(database: Database, paths: Sequence[Path], *, actor: str) -> list[LoadedList]:
    """Replaces each list that the files hold, and leaves the others. One bad file loads nothing."""
    from cdi_core.vocabulary_csv import Lists, read_csv

    lists: Lists = defaultdict(dict)
    sources = defaultdict(list)
    for path in paths:
        with path.open("rb") as file:
            content = file.read(limits.VOCABULARY_BYTES + 1)
        if len(content) > limits.VOCABULARY_BYTES:
            raise CdiError(f"{path} is over {limits.VOCABULARY_BYTES // limits.MB} MB. Split it by list.")
        for name, terms in read_csv(content, str(path)).items():
            lists[name] |= terms
            sources[name].append(path.name.encode(errors="replace").decode())
    with database.write() as connection:
        dialects.hold(connection, dialects.Lock.VOCABULARIES)
        for name, terms in lists.items():
            connection.execute(delete(term).where(term.c.vocabulary == name))
            connection.execute(delete(vocabulary).where(vocabulary.c.name == name))
            connection.execute(insert(vocabulary).values(name=name, source=", ".join(sources[name]), loaded_at=now()))
            rows = [{"vocabulary": name, "code": code, **meaning._asdict()} for code, meaning in terms.items()]
            connection.execute(insert(term), rows)
        audit.note(connection, actor, "load vocabularies", ", ".join(sorted(lists)))
        return [loaded for loaded in loaded_lists(connection) if loaded.list in lists]


def loaded_lists(connection: Connection) -> list[LoadedList]:
    terms = select(func.count()).where(term.c.vocabulary == vocabulary.c.name).scalar_subquery()
    query = select(vocabulary.c.name, terms, vocabulary.c.source, vocabulary.c.loaded_at)
    return sorted((LoadedList(*row) for row in connection.execute(query)), key=lambda loaded: loaded.list)


def snapshot(connection: Connection) -> Vocabularies:
    """Every list in memory, as validation wants them."""
    lists: dict[str, dict[str, str]] = defaultdict(dict)
    for name, code, label in connection.execute(select(term.c.vocabulary, term.c.code, term.c.label)):
        lists[name][code] = label
    return dict(lists)
