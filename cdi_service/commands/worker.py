"""Runs the schedules."""

import typer

from cdi_service.commands.context import Json, database, reading, settings

_SECONDS_BETWEEN_LOOKS = 20


def worker(context: typer.Context) -> None:
    """Harvest, promote, sync vocabularies and send mail on schedule, until stopped."""
    import logging
    import os
    import signal
    import threading

    from sqlalchemy.exc import OperationalError

    from cdi_core import times
    from cdi_service.jobs.worker import log, running

    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S%z"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    # Jobs are stopped without ceremony, which their bookkeeping process would complain of.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    stop = threading.Event()
    for kind in (signal.SIGINT, signal.SIGTERM):
        signal.signal(kind, lambda *_: stop.set())
    with running(database(context), settings(context)) as own:
        log.info(
            "Running the schedules that `cdi schedule` shows.%s", "" if settings(context).smtp_url else " Mail is off."
        )
        while not stop.is_set():
            try:
                own.start_due(times.now())
            except OperationalError as error:
                log.warning("The database does not answer, and is tried again: %s", error.orig)
            stop.wait(_SECONDS_BETWEEN_LOOKS)
        log.info("Stopped. Jobs under way go on at the next start.")
        os._exit(0)


def schedule(context: typer.Context, as_json: Json = False) -> None:
    """Show when each job runs next."""
    from cdi_core import times
    from cdi_service.jobs.schedule import jobs
    from cdi_service.output import json_lines, table

    found = sorted(jobs(reading(context), settings(context), times.now()), key=lambda job: job.next_due)
    if as_json:
        json_lines(job._asdict() for job in found)
    else:
        rows = ([f"{job.next_due:%a %Y-%m-%d %H:%M %Z}", job.kind, job.provider] for job in found)
        table(["NEXT", "JOB", "PROVIDER"], rows, "Every schedule is off.")
