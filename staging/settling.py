"""Gives each received entry its outcome, and the batch its counts and status."""

from pathlib import PureWindowsPath

from sqlalchemy import ColumnElement, Connection, case, exists, select, update

from cdi_core import dialects, tables
from cdi_core.database import Database
from cdi_core.tables import batch, entry, finding, provider_edmo
from staging import batches, comparison, entries, ledger, outcomes
from staging.batches import Batch, Outcome, Status

_BULK = 1000


def settle(database: Database, into: Batch, workers: int, *, actor: str) -> Batch:
    """Compares in many short transactions that nobody sees, then shows the result in one."""
    if into.counts.received > _BULK:
        dialects.refresh_statistics(database.engine, entry, finding)
    comparison.refuse_clashes(database, into, workers)
    comparison.find_known(database, into, workers)
    with database.write() as connection:
        claimed = batches.claim(connection, into.id, {into.status}, "checked")
        connection.execute(update(entry).where(entries.pending(into.id)).values(outcome=_outcome()))
        outcomes.explain_withdrawn(connection, into.id)
        _replace_corrected(connection, into.id)
        counts = batches.count(connection, into.id)
        status = _status(connection, claimed, counts)
        if status is not Status.FAILED:
            ledger.write(connection, claimed)
        settled = batches.move(connection, claimed, status, actor=actor, action="check", counts=counts)
    if settled.counts.received > _BULK:
        dialects.refresh_statistics(database.engine, entry, tables.ledger)
    return settled


def _outcome() -> ColumnElement[str]:
    known = entry.c.same_as.is_not(None)
    return case(
        (~entry.c.valid, Outcome.INVALID.value),
        (entry.c.repeated, Outcome.REPEATED.value),
        (known & outcomes.is_withdrawn, Outcome.WITHDRAWN.value),
        (known, Outcome.UNCHANGED.value),
        (outcomes.is_published, Outcome.UPDATED.value),
        else_=Outcome.NEW.value,
    )


def _replace_corrected(connection: Connection, number: int) -> None:
    """A later upload replaces its record, but an invalid one never displaces a valid one."""
    if (last_delivery := entries.next_delivery(connection, number) - 1) < 2:
        return
    later = entry.alias("later")
    follows = (later.c.batch_id == number) & (later.c.delivery > entry.c.delivery)
    # The mistake in an invalid record may have been its EDMO code, unless that code is the provider's.
    owned = (
        exists()
        .where(
            provider_edmo.c.edmo_code == entry.c.edmo_code,
            provider_edmo.c.provider_id == batch.c.provider_id,
            batch.c.id == number,
        )
        .correlate(entry)
    )
    same_record = (later.c.local_id == entry.c.local_id) & ((later.c.edmo_code == entry.c.edmo_code) | ~owned)
    by_id = exists().where(follows, same_record, later.c.valid | ~entry.c.valid)
    in_batch = update(entry).where(entry.c.batch_id == number, ~entry.c.replaced).values(replaced=True)
    connection.execute(in_batch.where(by_id))
    # A file whose id was the mistake is known by its path.
    uploaded_again = select(later.c.name).where(later.c.batch_id == number, later.c.delivery == last_delivery)
    refused_before = ~entry.c.valid & (entry.c.delivery < last_delivery)
    connection.execute(in_batch.where(refused_before, entry.c.name.in_(uploaded_again)))
    # One too broken to show its id is known by its name alone, whichever folder it is in now.
    nameless = select(*entry.c["id", "name", "delivery"]).where(batches.standing(number), entry.c.local_id.is_(None))
    if broken := connection.execute(nameless).all():
        uploads = select(*entry.c["name", "delivery"]).where(entry.c.batch_id == number, entry.c.delivery > 1)
        last = {_file_name(name): delivery for name, delivery in connection.execute(uploads.order_by(entry.c.delivery))}
        mended = [row.id for row in broken if last.get(_file_name(row.name), 0) > row.delivery]
        entries.change(connection, {entry_id: {"replaced": True} for entry_id in mended})


def _file_name(name: str) -> str:
    return PureWindowsPath(name).name


def _status(connection: Connection, claimed: Batch, counts: dict[str, int]) -> Status:
    if counts["new"] or counts["updated"]:
        return Status.REVIEW
    if not claimed.complete:
        return Status.FAILED
    newly_invalid = exists().where(batches.standing(claimed.id), ~entry.c.valid, entry.c.same_as.is_(None))
    return Status.REJECTED if connection.scalar(select(newly_invalid)) else Status.EMPTY
