"""How an entry stands to production. Asked when it is settled, and afresh at promotion."""

from sqlalchemy import ColumnElement, Connection, FromClause, case, exists, func, select, update

from cdi_core.tables import batch, entry, record, version
from staging import entries, rules
from staging.batches import Outcome, Status
from staging.footprints import Trace

same_key = (record.c.edmo_code == entry.c.edmo_code) & (record.c.local_id == entry.c.local_id)
is_change = entry.c.outcome.in_([Outcome.NEW, Outcome.UPDATED])
goes_in = (is_change & entry.c.hold.is_(None)) | (entry.c.outcome == Outcome.DELETED)

_known = entry.c.same_as.is_not(None)
# Only content that first came after a withdrawal can end it.
_stays_out = record.c.withdrawn_version.is_not(None) & (_known | (entry.c.seen_at <= record.c.withdrawn_at))
_against_production = case(
    (entry.c.deletes & record.c.version.is_not(None), Outcome.DELETED.value),
    (entry.c.deletes, Outcome.UNCHANGED.value),
    (_stays_out, Outcome.WITHDRAWN.value),
    (_known, Outcome.UNCHANGED.value),
    (record.c.version.is_not(None), Outcome.UPDATED.value),
)
_outcome = case(
    (~entry.c.valid, Outcome.INVALID.value),
    (entry.c.repeated, Outcome.REPEATED.value),
    else_=func.coalesce(
        select(_against_production).where(same_key).correlate(entry).scalar_subquery(),
        case((_known, Outcome.UNCHANGED.value), else_=Outcome.NEW.value),
    ),
)


def work_out(connection: Connection, own: ColumnElement[bool]) -> None:
    """Gives the entries the outcome that they have now."""
    # What an entry equalled may have been rolled back since. It then stands for itself.
    twin = entry.alias("twin")
    undone = select(batch.c.id).where(batch.c.status == Status.ROLLED_BACK)
    trace = {name: select(twin.c[name]).where(twin.c.id == entry.c.same_as).scalar_subquery() for name in Trace._fields}
    orphaned = exists().where(twin.c.id == entry.c.same_as, twin.c.batch_id.in_(undone), twin.c.cell.is_not(None))
    connection.execute(
        update(entry)
        .where(own, entry.c.valid, orphaned & ~overtaken(entry, entry.c.same_as))
        .values(same_as=None, **trace)
    )
    connection.execute(update(entry).where(own, entry.c.outcome.is_distinct_from(_outcome)).values(outcome=_outcome))
    # Only what may yet go in belongs in the index of duplicates.
    idle = entry.c.same_as.is_not(None) | ~entry.c.valid | entry.c.repeated
    connection.execute(update(entry).where(own, idle, entry.c.cell.is_not(None)).values(dict.fromkeys(Trace._fields)))
    kept_out = select(entry.c.id).where(own, entry.c.outcome == Outcome.WITHDRAWN)
    message = "The record is withdrawn, and stays out until it changes again. `cdi record reinstate` brings it back."
    entries.remark(connection, rules.WITHDRAWN, dict.fromkeys(connection.scalars(kept_out), message))


def overtaken(staged: FromClause, since: ColumnElement[int]) -> ColumnElement[bool]:
    """Whether the record's published version came after the entry numbered `since`."""
    own, current = record.alias(), version.alias()
    return exists().where(
        own.c.edmo_code == staged.c.edmo_code,
        own.c.local_id == staged.c.local_id,
        current.c.cdi_id == own.c.cdi_id,
        current.c.number == own.c.version,
        current.c.entry_id > since,
    )
