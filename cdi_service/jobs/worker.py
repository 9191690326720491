"""Hands due jobs to DBOS, which runs each once, in whichever worker is free, and again after a crash."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import partial
from itertools import count

from dbos import DBOS, SetWorkflowID, WorkflowHandle

from cdi_core import dialects, parallel
from cdi_core.database import Database
from cdi_core.errors import CdiError
from cdi_core.settings import Settings
from cdi_service.jobs import schedule, tasks

log = logging.getLogger("cdi.worker")

# DBOS recovers only the jobs of its own version. Ours hold no state that a new release could misread.
_VERSION = "1"


class Worker:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings
        self._started: dict[tuple[str, str | None], str] = {}

        @DBOS.step(name="run")
        def run(kind: str, provider: str | None, due: datetime) -> None:
            title = f"{kind} {provider}" if provider else kind
            try:
                # In a process of its own, so that no job can slow or crash another.
                lines = parallel.apart(partial(tasks.run, settings), (kind, provider, due))
            except CdiError as error:
                lines = [f"failed: {error}"]
            for line in lines:
                log.info("%s: %s", title, line)

        @DBOS.workflow(name="job")
        def job(kind: str, provider: str | None, due: datetime) -> None:
            run(kind, provider, due)

        self._job = job

    def start_due(self, now: datetime) -> list[WorkflowHandle[None]]:
        """Only each job's latest time counts, so any number of missed runs become one."""
        with self._database.read() as connection:
            jobs = schedule.jobs(connection, self._settings, now)
        handles = []
        for job in jobs:
            if self._started.get(job[:2]) != job.run_id:
                with SetWorkflowID(job.run_id):
                    # Harvests have a queue of their own, so that they never hold up promotion or mail.
                    queue = "harvests" if job.provider else "chores"
                    handles.append(DBOS.enqueue_workflow(queue, self._job, job.kind, job.provider, job.last_due))
                self._started[job[:2]] = job.run_id
        return handles


@contextmanager
def running(database: Database, settings: Settings) -> Iterator[Worker]:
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
