"""The code lists in the database, and the versions that each has had."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import Connection, delete, func, insert, select

from cdi_core import audit, dialects, limits
from cdi_core.code_lists import NEEDED_LISTS, Meaning, Vocabularies
from cdi_core.database import Database
from cdi_core.errors import CdiError
from cdi_core.tables import term, vocabulary
from cdi_core.times import now
from cdi_core.vocabulary_formats import CodeList, read_lists


class LoadedList(Struct, frozen=True):
    list: str
    version: str | None
    terms: int
    source: str
    loaded_at: datetime


def load_files(database: Database, paths: Sequence[Path], *, force: bool = False, actor: str) -> list[LoadedList]:
    """Replaces each list that the files hold, and leaves the others. One bad file loads nothing."""
    lists: dict[str, tuple[CodeList, str]] = {}
    for path in paths:
        if path.is_dir():
            raise CdiError(f"{path} is a folder. Name the files in it.")
        with path.open("rb") as file:
            content = file.read(limits.VOCABULARY_BYTES + 1)
        if len(content) > limits.VOCABULARY_BYTES:
            raise CdiError(f"{path} is over {limits.VOCABULARY_BYTES // limits.MB} MB. Split it by list.")
        for name, found in read_lists(content, str(path)).items():
            source = path.name.encode(errors="replace").decode()
            if name in lists:
                # Of a list in several files, no term is lost, and the later file has the last word on each.
                earlier, earlier_source = lists[name]
                found, source = CodeList(earlier.terms | found.terms, found.version), f"{earlier_source}, {source}"
            lists[name] = found, source
    with database.read() as connection:
        sizes = {loaded.list: loaded.terms for loaded in loaded_lists(connection)}
    for name, (found, source) in lists.items():
        if not force and (problem := shrinkage(name, found, source, sizes)):
            raise CdiError(f"{problem}, so nothing was loaded. If that is right, add --force.")
    return store(database, lists, actor=actor)


def shrinkage(name: str, found: CodeList, source: str, sizes: Mapping[str, int]) -> str | None:
    """Terms are deprecated, never deleted, so a list that halves is an excerpt, an old copy or a fault."""
    if len(found.terms) * 2 < sizes.get(name, 0):
        return f"{source} has {len(found.terms):,} terms of {name}, and the loaded list {sizes[name]:,}"
    return None


def store(database: Database, lists: Mapping[str, tuple[CodeList, str]], *, actor: str) -> list[LoadedList]:
    """Replaces the lists, each given with its source, in one transaction."""
    loaded = [
        LoadedList(name, one.version, len(one.terms), source, now()) for name, (one, source) in sorted(lists.items())
    ]
    with database.write() as connection:
        dialects.hold(connection, dialects.Lock.VOCABULARIES)
        for one in loaded:
            connection.execute(delete(term).where(term.c.list == one.list))
            terms = lists[one.list][0].terms
            connection.execute(
                insert(term), [{"list": one.list, "code": code, **terms[code]._asdict()} for code in terms]
            )
            connection.execute(insert(vocabulary).values(asdict(one)))
        if loaded:
            audit.note(connection, actor, "load vocabularies", ", ".join(sorted(lists)))
    return loaded


def loaded_lists(connection: Connection, *, history: bool = False) -> list[LoadedList]:
    query = select(*vocabulary.c[LoadedList.__struct_fields__]).order_by(vocabulary.c.id)
    if not history:
        query = query.where(vocabulary.c.id.in_(select(func.max(vocabulary.c.id)).group_by(vocabulary.c.list)))
    return sorted((LoadedList(*row) for row in connection.execute(query)), key=lambda loaded: loaded.list)


def lacks_needed(connection: Connection) -> bool:
    return not set(connection.scalars(select(vocabulary.c.list).distinct())).issuperset(NEEDED_LISTS)


def snapshot(connection: Connection) -> Vocabularies:
    """Every list in memory, as validation wants them."""
    lists: dict[str, dict[str, Meaning]] = defaultdict(dict)
    for name, code, label, deprecated in connection.execute(select(term)):
        lists[name][code] = Meaning(label, deprecated)
    return dict(lists)
