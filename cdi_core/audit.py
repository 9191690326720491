"""The trail of who did what. An event is written in the transaction of the act itself."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct
from sqlalchemy import Connection, insert, select

from cdi_core.tables import audit, provider
from cdi_core.times import now


class Event(Struct, frozen=True):
    at: datetime
    actor: str
    action: str
    provider: str | None
    batch: int | None
    detail: str


def note(
    connection: Connection,
    actor: str,
    action: str,
    detail: str = "",
    *,
    provider_id: int | None = None,
    batch_id: int | None = None,
) -> None:
    connection.execute(
        insert(audit).values(
            at=now(), actor=actor, action=action, detail=detail, provider_id=provider_id, batch_id=batch_id
        )
    )


def trail(connection: Connection, *, provider_id: int | None = None, batch_id: int | None = None) -> Iterator[Event]:
    query = (
        select(audit.c.at, audit.c.actor, audit.c.action, provider.c.name, audit.c.batch_id, audit.c.detail)
        .outerjoin_from(audit, provider)
        .order_by(audit.c.id)
    )
    if provider_id is not None:
        query = query.where(audit.c.provider_id == provider_id)
    if batch_id is not None:
        query = query.where(audit.c.batch_id == batch_id)
    return (Event(*row) for row in connection.execute(query))
