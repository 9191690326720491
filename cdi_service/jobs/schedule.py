"""When each job is due."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from croniter import croniter
from sqlalchemy import Connection

from cdi_core import providers
from cdi_core.errors import CdiError
from cdi_core.settings import Settings


class Job(NamedTuple):
    kind: str
    provider: str | None
    last_due: datetime
    next_due: datetime

    @property
    def run_id(self) -> str:
        """The same in every process and after every restart, so a run happens once, however late."""
        return f"{self.kind} {self.provider or ''} {self.last_due.astimezone(UTC):%Y-%m-%dT%H:%M}"


def jobs(connection: Connection, settings: Settings, now: datetime) -> list[Job]:
    harvested = [("harvest", one.name) for one in providers.all_providers(connection) if one.csw_url]
    found = []
    for kind, provider in [("vocab_sync", None), *harvested, ("promote", None), ("mail", None)]:
        if (expression := getattr(settings, f"schedule_{kind}")) == "off":
            continue
        try:
            # An H in the expression stands for a value of the provider's own, which spreads them out.
            times = croniter(
                expression, now.astimezone(settings.time_zone) + timedelta(seconds=1), hash_id=provider or kind
            )
            found.append(Job(kind, provider, times.get_prev(datetime), times.get_next(datetime)))
        except ValueError as error:
            remedy = "Write five cron fields, like '0 2 * * *', or 'off'."
            raise CdiError(f"CDI_SCHEDULE_{kind.upper()} is {expression!r}: {error}. {remedy}") from error
    return found
