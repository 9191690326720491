"""Hands due jobs to DBOS, which runs each in whichever worker is free, and again after a crash."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import partial
from itertools import count
from zlib import crc32

from dbos import DBOS, SetWorkflowID, WorkflowHandle

from cdi_core import audit, dialects, mail, parallel, times
from cdi_core.database import Database
from cdi_core.errors import CdiError
from cdi_core.settings import Settings
from cdi_service.jobs import schedule, tasks
from cdi_service.jobs.schedule import Job, Progress
from validation.check import check_grades

log = logging.getLogger("cdi.worker")

# DBOS recovers only the jobs of its own version. Ours hold no state that a new release could misread.
_VERSION = "1"


# A job that has failed, or whose worker has died for good, is handed over anew this often.
_RETRY_SECONDS = 600
_TRIES = 4


class Worker:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings
        self._handed_over: dict[str, WorkflowHandle[None]] = {}

        @DBOS.step(name="run")
        def run(job: Job, now: datetime) -> None:
            self._run(job, now)

        @DBOS.workflow(name="job")
        def workflow(job: Job, now: datetime) -> None:
            run(job, now)

        self._workflow = workflow

    def start_due(self, now: datetime) -> list[WorkflowHandle[None]]:
        with self._database.read() as connection:
            progress = schedule.progress(connection)
            due = [
                job
                for job in schedule.jobs(connection, self._settings, now)
                if progress.get(job.title, Progress()).owes(job)
            ]
        # A harvest would find its provider's approved batch still open, and be passed over for a week.
        if any(job.kind == "promote" for job in due):
            due = [job for job in due if job.kind != "harvest"]
        return [handle for job in due if (handle := self._hand_over(job, now))]

    def _hand_over(self, job: Job, now: datetime) -> WorkflowHandle[None] | None:
        # The same in every worker, so that only one of them gets it.
        name = f"{job.title} {job.last_due.timestamp():.0f} {now.timestamp() // _RETRY_SECONDS:.0f}"
        if (last := self._handed_over.get(job.title)) and (
            last.workflow_id == name or last.get_status().status == "ENQUEUED"
        ):
            return None
        with SetWorkflowID(name):
            # Harvests have a queue of their own, so that they never hold up promotion or mail.
            handle = DBOS.enqueue_workflow("harvests" if job.provider else "chores", self._workflow, job, now)
        self._handed_over[job.title] = handle
        return handle

    def _run(self, job: Job, now: datetime) -> None:
        with dialects.try_lock(self._database.engine, dialects.Lock.JOB, crc32(job.title.encode()) >> 1) as alone:
            with self._database.read() as connection:
                before = schedule.progress(connection).get(job.title, Progress())
            if not alone or not before.owes(job):
                return
            if job.provider:
                log.info("%s: started", job.title)
            after = Progress(done_at=now)
            try:
                # In a process of its own, so that no job can slow or crash another.
                lines = parallel.apart(partial(tasks.run, self._settings, now), job)
            except Exception as error:  # noqa: BLE001 - whatever it was, the operator must hear of it
                cause = str(error) if isinstance(error, CdiError) else repr(error)
                if before.failures + 1 < _TRIES:
                    lines, after = (
                        [f"failed, and is tried again: {cause}"],
                        Progress(before.done_at, before.failures + 1),
                    )
                else:
                    lines = [f"failed {_TRIES} times, and waits for its next time: {cause}", *self._alarm(job, cause)]
            with self._database.write() as connection:
                schedule.note(connection, job, after)
            for line in lines:
                log.info("%s: %s", job.title, line)

    def _alarm(self, job: Job, cause: str) -> list[str]:
        with self._database.write() as connection:
            audit.note(connection, tasks.ACTOR, "give up", f"{job.title}: {cause}")
        if self._settings.smtp_url and self._settings.mail_operator:
            text = f"{cause}\n\nIt runs again on {job.next_due:%Y-%m-%d at %H:%M %Z}.\n"
            try:
                mail.send(self._settings, [self._settings.mail_operator], f"The job '{job.title}' failed", text)
            except CdiError as error:
                return [str(error)]
        return []


@contextmanager
def running(database: Database, settings: Settings) -> Iterator[Worker]:
    check_grades(settings.rule_grades)
    with database.read() as connection:
        schedule.jobs(connection, settings, times.now())
    with ExitStack() as stack:
        # The lowest number that no live worker holds: a restarted worker takes up the jobs of the dead one.
        number = next(
            n for n in count(1) if stack.enter_context(dialects.try_lock(database.engine, dialects.Lock.WORKER, n))
        )
        DBOS(
            config={
                "name": "cdi-service",
                "system_database_url": dialects.jobs_url(database.engine),
                "application_version": _VERSION,
                "executor_id": f"worker-{number}",
                "log_level": "WARNING",
            }
        )
        stack.callback(DBOS.destroy, destroy_registry=True)
        worker = Worker(database, settings)
        DBOS.launch()
        DBOS.register_queue("harvests", worker_concurrency=settings.harvests_at_once)
        DBOS.register_queue("chores")
        yield worker
