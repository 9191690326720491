"""Every change to production. Each is a few set-based statements, inside the caller's transaction."""

from collections.abc import Collection
from itertools import batched
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Integer,
    Subquery,
    case,
    exists,
    func,
    insert,
    literal,
    null,
    select,
    update,
)

from cdi_core import dialects
from cdi_core.errors import CdiError
from cdi_core.tables import batch, change, record, version
from cdi_core.times import now

_IDS_PER_STATEMENT = 5000


def lock(connection: Connection) -> None:
    """Comes first in any transaction that changes production, so that the change log follows commit order."""
    dialects.hold(connection, dialects.Lock.PRODUCTION)


def publish(connection: Connection, staged: Subquery, batch_id: int, *, actor: str) -> None:
    """Makes each row of `staged` (id, edmo_code, local_id, sha256) the newest version. No sha256 is a deletion."""
    same_key = (record.c.edmo_code == staged.c.edmo_code) & (record.c.local_id == staged.c.local_id)
    highest = connection.scalar(select(func.max(record.c.cdi_id))) or 0
    next_id = highest + func.row_number().over(order_by=staged.c.id)
    first_timers = select(next_id, staged.c.edmo_code, staged.c.local_id, literal(0)).where(~exists().where(same_key))
    connection.execute(insert(record).from_select(["cdi_id", "edmo_code", "local_id", "last_version"], first_timers))
    versions = select(
        record.c.cdi_id,
        record.c.last_version + 1,
        literal(batch_id),
        staged.c.id,
        staged.c.sha256,
        record.c.version,
        record.c.withdrawn_version,
    ).join_from(staged, record, same_key)
    dialects.reuse_plans(connection)
    connection.execute(insert(version).from_select(version.c.keys(), versions))
    own = (version.c.batch_id == batch_id) & (version.c.cdi_id == record.c.cdi_id)
    deletes = version.c.sha256.is_(None)
    _log(connection, own & ~deletes, version.c.number, "promoted", actor, batch_id)
    _log(connection, own & deletes, null().cast(Integer), "deleted", actor, batch_id)
    values = {
        "version": case((~deletes, version.c.number)),
        "last_version": version.c.number,
        "withdrawn_version": None,
    }
    connection.execute(update(record).where(own).values(values))


def unpublish(connection: Connection, batch_id: int, *, actor: str) -> None:
    """Puts the batch's records back as they were. One that was withdrawn since stays withdrawn."""
    later = version.alias("later")
    blocking = (
        select(later.c.batch_id, func.count())
        .join_from(version, later, (later.c.cdi_id == version.c.cdi_id) & (later.c.number > version.c.number))
        .join(batch, batch.c.id == later.c.batch_id)
        .where(version.c.batch_id == batch_id, batch.c.status == "promoted")
        .group_by(later.c.batch_id)
        .order_by(later.c.batch_id.desc())
    )
    if blocker := connection.execute(blocking).first():
        raise CdiError(
            f"Batch {batch_id} cannot be rolled back: batch {blocker[0]} later changed {blocker[1]:,} of its "
            f"records. Roll back batch {blocker[0]} first."
        )
    own = (version.c.batch_id == batch_id) & (version.c.cdi_id == record.c.cdi_id)
    not_withdrawn = record.c.withdrawn_version.is_(None)
    _log(connection, own, case((not_withdrawn, version.c.earlier_version)), "rolled_back", actor, batch_id)
    restored = {
        "version": version.c.earlier_version,
        "withdrawn_version": version.c.earlier_withdrawn_version,
    }
    connection.execute(update(record).where(own, not_withdrawn).values(restored))


def withdraw(connection: Connection, cdi_ids: Collection[int], *, actor: str) -> None:
    for some in batched(cdi_ids, _IDS_PER_STATEMENT, strict=False):
        chosen = record.c.cdi_id.in_(some) & record.c.version.is_not(None)
        _log(connection, chosen, null().cast(Integer), "withdrawn", actor)
        connection.execute(
            update(record).where(chosen).values(version=None, withdrawn_version=record.c.version, withdrawn_at=now())
        )


def reinstate(connection: Connection, cdi_ids: Collection[int], *, actor: str) -> None:
    """Publishes the newest version whose batch was not rolled back meanwhile."""
    standing = (
        select(func.max(version.c.number))
        .join_from(version, batch)
        .where(version.c.cdi_id == record.c.cdi_id, batch.c.status == "promoted", version.c.sha256.is_not(None))
        .scalar_subquery()
    )
    for some in batched(cdi_ids, _IDS_PER_STATEMENT, strict=False):
        chosen = record.c.cdi_id.in_(some) & record.c.withdrawn_version.is_not(None)
        _log(connection, chosen, standing, "reinstated", actor)
        connection.execute(update(record).where(chosen).values(version=standing, withdrawn_version=None))


def _log(
    connection: Connection,
    chosen: ColumnElement[bool],
    afterwards: ColumnElement[Any],
    action: str,
    actor: str,
    batch_id: int | None = None,
) -> None:
    constants = literal(now(), change.c.at.type), literal(actor), literal(action), literal(batch_id, Integer)
    rows = select(*constants, record.c.cdi_id, afterwards).where(chosen).order_by(record.c.cdi_id)
    connection.execute(insert(change).from_select(["at", "actor", "action", "batch_id", "cdi_id", "version"], rows))
