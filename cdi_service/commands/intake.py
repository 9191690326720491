"""Brings records into a batch."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cdi_core.errors import CdiError
from cdi_service.commands.context import Json, Paths, ProviderName, actor, database, settings

if TYPE_CHECKING:
    from harvester.files import Files
    from staging.batches import Batch
    from staging.intake import Intake


def parse_day(written: str) -> date:
    try:
        return date.fromisoformat(written.strip())
    except ValueError:
        raise typer.BadParameter(f"{written!r} is not a date. Write it like 2024-01-17.") from None


def harvest(
    context: typer.Context,
    name: ProviderName,
    since: Annotated[
        date | None,
        typer.Option(parser=parse_day, metavar="DATE", help="Ask for records revised on or after this day."),
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Fetch every record, and compare content.")] = False,
    sweep: Annotated[bool, typer.Option(help="List all identifiers, to find back-dated and deleted records.")] = True,
    allow_deletions: Annotated[
        bool, typer.Option("--allow-deletions", help="Stage deletions even if the source has shrunk sharply.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Harvest a provider's CSW into a new batch, or go on with an interrupted one."""
    if since and full:
        raise typer.BadParameter("Give --since or --full, not both.")
    provide_lists(context)
    with intake(context, "Harvesting") as work:
        batch = work.harvest(name, since, full=full, sweep=sweep, allow_deletions=allow_deletions)
    conclude(batch, batch.shortfall, as_json=as_json)


def submit(context: typer.Context, name: ProviderName, paths: Paths, as_json: Json = False) -> None:
    """Put files into a new batch, or correct the open one."""
    from harvester.files import Files

    files = Files(existing(paths))
    provide_lists(context)
    with intake(context, "Submitting") as work:
        batch = work.submit(name, files)
    tell_passed_over(files)
    conclude(batch, files.shortfall, as_json=as_json)


@contextmanager
def intake(context: typer.Context, doing: str) -> Iterator[Intake]:
    from cdi_service.output import progress
    from staging.intake import Intake

    with progress(doing) as report:
        yield Intake(database(context), settings(context), actor(), report)


def provide_lists(context: typer.Context) -> None:
    """Fetches the vocabularies if a needed one is absent. Failing that, the reports say which are."""
    from cdi_core.vocabularies import lacks_needed
    from cdi_service.output import warn

    with database(context).read() as connection:
        if not settings(context).vocab_auto_sync or not lacks_needed(connection):
            return
    from cdi_core.vocabulary_sync import sync

    warn("Fetching the vocabularies that are not loaded yet ...")
    with intake(context, "Fetching") as work:
        for problem in sync(work.database, work.settings, only_absent=True, actor=work.actor).problems:
            warn(problem)
        for batch in work.recheck_waiting():
            warn(f"Batch {batch.id} of {batch.provider} waited for them, and its status is now {batch.status}.")


def existing(paths: list[Path]) -> list[Path]:
    if missing := next((path for path in paths if not path.exists()), None):
        raise CdiError(f"{missing} does not exist. Check the path.")
    return paths


def tell_passed_over(files: Files) -> None:
    from cdi_service.output import plural, warn

    if names := files.passed_over:
        warn(f"Passed over {plural(len(names), 'file')} not named *.xml or *.zip, such as {names[0]}")


def conclude(batch: Batch, shortfall: str | None, *, as_json: bool) -> None:
    from cdi_service.reports import print_batch

    print_batch(batch, as_json=as_json)
    if shortfall:
        raise CdiError(shortfall)
    if batch.waits_for:
        raise CdiError(f"Batch {batch.id} is kept, but not checked yet. {batch.waits_for}")
