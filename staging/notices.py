"""Tells providers by mail how their batches stand.

Mail is worked out from the batches' present status, apart from any work on them. So it is never out of date,
mail trouble cannot fail a batch, and what could not be sent is simply still due the next time.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, func, insert, select

from cdi_core import dialects, mail, providers, tables
from cdi_core.database import Database
from cdi_core.errors import CdiError
from cdi_core.settings import Settings
from cdi_core.times import now
from staging import batches
from staging.batches import Batch, Status

_NEWS_KEEPS = timedelta(days=14)
_REMINDERS_BEFORE_OPERATOR = 2
_WAITING = {Status.DECISIONS, Status.REVIEW}


class Notice(NamedTuple):
    kind: str  # sent once for each batch
    headline: str
    to_operator: bool = False


def send_due(database: Database, settings: Settings, today: datetime) -> list[str]:
    """Returns what was sent, and what could not be."""
    lines: list[str] = []
    with dialects.try_lock(database.engine, dialects.Lock.MAIL, 0) as alone:
        with database.read() as connection:
            due = list(_due(connection, settings, today)) if alone and settings.smtp_url else []
        for batch, notice, recipients in due:
            try:
                subject = f"Batch {batch.id} of {batch.provider} {notice.headline}"
                refused = mail.send(settings, recipients, subject, _text(batch, notice))
                if refused and settings.mail_operator and settings.mail_operator not in refused:
                    remedy = f"Correct it with `cdi provider set {batch.provider} --email`."
                    text = f"The mail server refuses {', '.join(refused)}. {remedy}\n\n{_text(batch, notice)}"
                    mail.send(settings, [settings.mail_operator], f"Not delivered: {subject}", text)
            except CdiError as error:
                lines.append(str(error))
                if isinstance(error, mail.MailServerError):
                    break
                continue
            with database.write() as connection:
                connection.execute(insert(tables.notice).values(batch_id=batch.id, kind=notice.kind, sent_at=now()))
            told = ", ".join(one for one in recipients if one not in refused) or "nobody"
            lines.append(f"told {told} that batch {batch.id} {notice.headline}")
            lines += [f"the mail server refuses {one}" for one in refused]
    return lines


def _due(connection: Connection, settings: Settings, today: datetime) -> Iterator[tuple[Batch, Notice, list[str]]]:
    emails = {one.id: one.emails for one in providers.all_providers(connection)}
    current = tables.batch.c.status.in_(tables.OPEN_STATUSES) | (tables.batch.c.changed_at > today - _NEWS_KEEPS)
    for batch in batches.where(connection, current):
        sent = set(connection.scalars(select(tables.notice.c.kind).where(tables.notice.c.batch_id == batch.id)))
        if notice := next((one for one in _notices(connection, batch, settings, today) if one.kind not in sent), None):
            own = list(emails[batch.provider_id])
            operator = [settings.mail_operator] if settings.mail_operator and (notice.to_operator or not own) else []
            if own or operator:
                yield batch, notice, own + operator


def _notices(connection: Connection, batch: Batch, settings: Settings, today: datetime) -> Iterator[Notice]:
    if batch.status in _WAITING:
        sent_back = (tables.audit.c.batch_id == batch.id) & (tables.audit.c.action == "send back")
        yield Notice(f"waits {connection.scalar(select(func.count()).where(sent_back))}", "waits for you")
    elif batch.status is Status.FAILED:
        yield Notice("failed", "failed", to_operator=True)
    elif batch.status is Status.REJECTED:
        yield Notice("rejected", "holds only invalid records")
    elif batch.status is Status.PROMOTED:
        yield Notice("promoted", "is promoted")
    elif batch.status is Status.EMPTY and batch.notice:
        yield Notice("notice", "has a warning", to_operator=True)
    elif batch.waits_for:
        yield Notice("lists", "waits for vocabularies", to_operator=True)
    days = (today - (batch.checked_at or batch.started_at)).days
    if (
        batch.status in tables.OPEN_STATUSES
        and batch.status is not Status.APPROVED
        and days >= settings.mail_reminder_days
    ):
        number = days // settings.mail_reminder_days
        headline = f"has been open for {days} days, and holds up the next harvest"
        yield Notice(f"reminder {number}", headline, to_operator=number > _REMINDERS_BEFORE_OPERATOR)


def _text(batch: Batch, notice: Notice) -> str:
    counts = batch.counts
    lines = [f"{name:<12}{number:>9,}" for name in counts.__struct_fields__ if (number := getattr(counts, name))]
    paragraphs = [
        f"Batch {batch.id} of {batch.provider} {notice.headline}. Its status is {batch.status}.",
        "\n".join(lines),
        batch.shortfall and f"It is incomplete: {batch.shortfall}",
        batch.notice,
        counts.invalid and f"`cdi batch errors {batch.id}` gives the reasons for refusal.",
        batch.next_step,
    ]
    return "\n\n".join(str(paragraph) for paragraph in paragraphs if paragraph) + "\n"
