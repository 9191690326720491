"""Writes a batch's entries and their findings."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec.structs import asdict
from sqlalchemy import ColumnElement, Connection, Row, Select, bindparam, delete, func, insert, select, update

from cdi_core import dialects, documents
from cdi_core.database import Database
from cdi_core.findings import Finding, Rule
from cdi_core.tables import entry, finding
from cdi_core.times import now
from staging.arrivals import Arrival, Inspected
from staging.footprints import Trace

type AnyRow = Row[*tuple[Any, ...]]

# Findings of validation are numbered from 1, so that each of staging's can keep a place before them.
_STAGING_PLACES = {"same-id": -2, "repeated": -1, "withdrawn": 0}


def pending(number: int) -> ColumnElement[bool]:
    return (entry.c.batch_id == number) & entry.c.outcome.is_(None) & ~entry.c.replaced


def pages(database: Database, query: Select[*tuple[Any, ...]], size: int) -> Iterator[Sequence[AnyRow]]:
    """The rows in pages, from a connection of their own, so that the caller may write meanwhile."""
    with database.read() as connection:
        yield from connection.execute(query, execution_options={"yield_per": size}).partitions(size)


def next_delivery(connection: Connection, number: int) -> int:
    return (connection.scalar(select(func.max(entry.c.delivery)).where(entry.c.batch_id == number)) or 0) + 1


def add(connection: Connection, number: int, delivery: int, first: int, inspected: Inspected) -> None:
    documents.store(connection, inspected.documents)
    placed = dict(enumerate(inspected.arrivals, first))
    shared = {"batch_id": number, "delivery": delivery, "repeated": False, "replaced": False, "seen_at": now()}
    rows = [
        shared
        | _columns(arrival)
        | {"position": position, "name": arrival.name, "identifier": arrival.identifier, "stamp": arrival.stamp}
        for position, arrival in placed.items()
    ]
    added = connection.execute(insert(entry).returning(entry.c.id, entry.c.position), rows)
    _add_findings(connection, ((entry_id, placed[position].findings) for entry_id, position in added))


def renew(connection: Connection, arrivals: dict[int, Arrival]) -> None:
    """Gives entries a new verdict, to be settled again."""
    connection.execute(delete(finding).where(finding.c.entry_id.in_(arrivals)))
    change(
        connection,
        {entry_id: _columns(arrival) | {"outcome": None, "repeated": False} for entry_id, arrival in arrivals.items()},
    )
    _add_findings(connection, ((entry_id, arrival.findings) for entry_id, arrival in arrivals.items()))


def change(connection: Connection, values: dict[int, dict[str, Any]]) -> None:
    """Sets the same columns of each entry, to values of its own."""
    if values:
        rows = [{"entry": entry_id} | columns for entry_id, columns in values.items()]
        connection.execute(update(entry).where(entry.c.id == bindparam("entry")), rows)


def discard(connection: Connection, chosen: ColumnElement[bool]) -> None:
    connection.execute(delete(finding).where(finding.c.entry_id.in_(select(entry.c.id).where(chosen))))
    connection.execute(delete(entry).where(chosen))


def remark(connection: Connection, rule: Rule, messages: dict[int, str]) -> None:
    """Adds a finding of staging's own to each entry, once."""
    place = _STAGING_PLACES[rule.id]
    if rows := [{"entry_id": key, "number": place} | asdict(rule(message)) for key, message in messages.items()]:
        connection.execute(dialects.insert_new(connection, finding), rows)


def _columns(arrival: Arrival) -> dict[str, Any]:
    trace = arrival.trace._asdict() if arrival.trace else dict.fromkeys(Trace._fields)
    return trace | {name: getattr(arrival, name) for name in ("edmo_code", "local_id", "sha256", "valid", "same_as")}


def _add_findings(connection: Connection, findings: Iterable[tuple[int, Sequence[Finding]]]) -> None:
    rows = [
        {"entry_id": entry_id, "number": number} | asdict(found)
        for entry_id, own in findings
        for number, found in enumerate(own, 1)
    ]
    if rows:
        connection.execute(insert(finding), rows)
