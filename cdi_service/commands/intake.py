"""Brings records into a batch."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from cdi_core.errors import CdiError
from cdi_service.commands.context import Json, ProviderName, actor, database, settings
from cdi_service.commands.validate import Paths, tell_passed_over

if TYPE_CHECKING:
    from staging.batches import Batch
    from staging.intake import Intake


def _day(written: str) -> date:
    try:
        return date.fromisoformat(written.strip())
    except ValueError:
        raise typer.BadParameter(f"{written!r} is not a date. Write it like 2024-01-17.") from None


def harvest(
    context: typer.Context,
    name: ProviderName,
    since: Annotated[
        date | None,
        typer.Option(parser=_day, metavar="DATE", help="Ask for records revised on or after this day."),
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Ask for every record.")] = False,
    as_json: Json = False,
) -> None:
    """Harvest a provider's CSW into a new batch."""
    if since and full:
        raise typer.BadParameter("Give --since or --full, not both.")
    with intake(context, "Harvesting") as work:
        batch = work.harvest(name, since, full=full)
    conclude(batch, batch.shortfall, as_json=as_json)


def submit(context: typer.Context, name: ProviderName, paths: Paths, as_json: Json = False) -> None:
    """Put files into a new batch, or correct the one in review."""
    from harvester.files import Files

    if missing := next((path for path in paths if not path.exists()), None):
        raise CdiError(f"{missing} does not exist. Check the path.")
    files = Files(paths)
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


def conclude(batch: Batch, shortfall: str | None, *, as_json: bool) -> None:
    from cdi_service.reports import print_batch

    print_batch(batch, as_json=as_json)
    if shortfall:
        raise CdiError(shortfall)
    if batch.waits_for:
        raise CdiError(f"Batch {batch.id} is kept, but not checked yet. {batch.waits_for}")
