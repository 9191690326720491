"""When each job is due, and when it was last done."""

from datetime import datetime, timedelta
from typing import NamedTuple

from croniter import croniter
from sqlalchemy import Connection, delete, insert, select

from cdi_core import providers, tables
from cdi_core.errors import CdiError
from cdi_core.settings import Settings

_KINDS = ("vocab_sync", "promote", "harvest", "mail")


class Job(NamedTuple):
    kind: str
    provider: str | None
    last_due: datetime
    next_due: datetime

    @property
    def title(self) -> str:
        return f"{self.kind} {self.provider}" if self.provider else self.kind


class Progress(NamedTuple):
    done_at: datetime | None = None
    failures: int = 0  # since then

    def owes(self, job: Job) -> bool:
        """Only the latest time counts, so any number of missed runs become one."""
        return self.done_at is None or self.done_at < job.last_due


def jobs(connection: Connection, settings: Settings, now: datetime) -> list[Job]:
    harvested = [one.name for one in providers.all_providers(connection) if one.csw_url]
    found = []
    for kind in _KINDS:
        if (expression := getattr(settings, f"schedule_{kind}")) != "off":
            start = now.astimezone(settings.time_zone) + timedelta(seconds=1)
            own = Job(kind, None, *_times(expression, kind, kind, start))
            found += (
                [Job(kind, name, *_times(expression, kind, name, start)) for name in harvested]
                if kind == "harvest"
                else [own]
            )
    return found


def _times(expression: str, kind: str, name: str, start: datetime) -> tuple[datetime, datetime]:
    problem = f"CDI_SCHEDULE_{kind.upper()} is {expression!r}. Write five cron fields, like '0 2 * * *', or 'off'."
    fields = expression.upper().split()
    # croniter also knows seconds, years and random values.
    if len(fields) != 5 or any(field.startswith("R") for field in fields):
        raise CdiError(problem)
    try:
        # An H stands for a value of the name's own, which spreads the providers out.
        times = croniter(expression, start, hash_id=name)
        return times.get_prev(datetime), times.get_next(datetime)
    except ValueError as error:
        raise CdiError(problem) from error


def progress(connection: Connection) -> dict[str, Progress]:
    return {title: Progress(*rest) for title, *rest in connection.execute(select(tables.job))}


def note(connection: Connection, job: Job, state: Progress) -> None:
    connection.execute(delete(tables.job).where(tables.job.c.title == job.title))
    connection.execute(insert(tables.job).values(title=job.title, **state._asdict()))
