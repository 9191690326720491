"""How an entry stands to production. Asked when it is settled, and afresh at promotion."""

from sqlalchemy import Connection, case, exists, select, update

from cdi_core.tables import entry, record
from staging import batches, entries, rules
from staging.batches import Outcome

same_key = (record.c.edmo_code == entry.c.edmo_code) & (record.c.local_id == entry.c.local_id)
is_published = exists().where(same_key, record.c.version.is_not(None))
is_withdrawn = exists().where(same_key, record.c.withdrawn_version.is_not(None))
goes_in = entry.c.outcome.in_([Outcome.NEW, Outcome.UPDATED])


def refresh(connection: Connection, number: int) -> None:
    afresh = case(
        (is_published, Outcome.UPDATED.value),
        # It was published when this update came, so the withdrawal is the later word.
        ((entry.c.outcome == Outcome.UPDATED) & is_withdrawn, Outcome.WITHDRAWN.value),
        else_=Outcome.NEW.value,
    )
    stale = batches.standing(number) & goes_in & (entry.c.outcome != afresh)
    connection.execute(update(entry).where(stale).values(outcome=afresh))
    explain_withdrawn(connection, number)


def explain_withdrawn(connection: Connection, number: int) -> None:
    kept_out = select(entry.c.id).where(entry.c.batch_id == number, entry.c.outcome == Outcome.WITHDRAWN)
    message = "The record is withdrawn, and stays out until it changes again. `cdi record reinstate` brings it back."
    entries.remark(connection, rules.WITHDRAWN, dict.fromkeys(connection.scalars(kept_out), message))
