"""What each job does. Any of them can run twice without harm."""

from datetime import datetime

from cdi_core import audit, providers, vocabularies, vocabulary_sync
from cdi_core.database import Database, open_database
from cdi_core.errors import BusyError, CdiError
from cdi_core.settings import Settings
from cdi_service.jobs.schedule import Job
from staging import notices, promotion
from staging.intake import Intake

ACTOR = "schedule"


def run(settings: Settings, now: datetime, job: Job) -> list[str]:
    """Returns lines for the log. A CdiError means that the job is worth another try."""
    with open_database(settings) as database:
        intake = Intake(database, settings, ACTOR)
        if job.provider:
            return _harvest(intake, job.provider)
        if job.kind == "promote":
            return [
                f"batch {one.id}: {one.status}" for one in promotion.promote_approved(database, settings, actor=ACTOR)
            ]
        if job.kind == "mail":
            return notices.send_due(database, settings, now)
        lines, problems = _sync(intake, only_absent=False)
        if problems:
            raise CdiError(" ".join(problems))
        return lines


def _sync(intake: Intake, *, only_absent: bool) -> tuple[list[str], list[str]]:
    loaded, problems = vocabulary_sync.sync(intake.database, intake.settings, only_absent=only_absent, actor=ACTOR)
    return [
        f"loaded {len(loaded)} lists",
        *(f"batch {one.id}: {one.status}" for one in intake.recheck_waiting()),
    ], problems


def _harvest(intake: Intake, name: str) -> list[str]:
    with intake.database.read() as connection:
        needs_lists = intake.settings.vocab_auto_sync and vocabularies.lacks_needed(connection)
    try:
        lines, problems = _sync(intake, only_absent=True) if needs_lists else ([], [])
        batch = intake.harvest(name)
    except BusyError as reason:
        _pass_over(intake.database, name, str(reason))
        return [f"passed over: {reason}"]
    return [
        *lines,
        *problems,
        " ".join(filter(None, [f"batch {batch.id}: {batch.status}.", batch.shortfall, batch.notice])),
    ]


def _pass_over(database: Database, name: str, reason: str) -> None:
    with database.write() as connection:
        audit.note(connection, ACTOR, "pass over harvest", reason, provider_id=providers.find(connection, name).id)
