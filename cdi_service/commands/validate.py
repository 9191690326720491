"""Checks files without storing them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cdi_service.commands.context import Json, reading, settings

if TYPE_CHECKING:
    from harvester.files import Files

Paths = Annotated[list[Path], typer.Argument(metavar="PATH...", help="XML files, folders and zips.", readable=False)]


def validate(context: typer.Context, paths: Paths, as_json: Json = False) -> None:
    """Check CDI files, and store nothing."""
    from functools import partial
    from itertools import chain

    from cdi_core import parallel, vocabularies
    from cdi_service.output import plural, say
    from cdi_service.reports import print_reports
    from harvester.files import Files
    from validation.check import report_on

    files = Files(paths)
    job = partial(report_on, vocabularies.snapshot(reading(context)))
    reports = parallel.spread(job, parallel.chunks(files.records()), settings(context).workers)
    verdicts = print_reports(chain.from_iterable(reports), as_json=as_json)
    tell_passed_over(files)
    if not as_json:
        say(f"{plural(verdicts.total(), 'record')}: {verdicts[True]:,} valid, {verdicts[False]:,} invalid")
    if verdicts[False]:
        raise typer.Exit(1)


def tell_passed_over(files: Files) -> None:
    from cdi_service.output import plural, warn

    if names := files.passed_over:
        warn(f"Passed over {plural(len(names), 'file')} not named *.xml or *.zip, such as {names[0]}")
