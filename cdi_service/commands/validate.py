"""Checks files without storing them."""

from typing import TYPE_CHECKING

import typer

from cdi_service.commands.context import Csv, Every, Json, Paths, database, settings
from cdi_service.commands.intake import provide_lists, tell_passed_over

if TYPE_CHECKING:
    from validation.check import Checker


def validate(
    context: typer.Context, paths: Paths, every: Every = False, as_json: Json = False, as_csv: Csv = False
) -> None:
    """Check CDI files, and store nothing."""
    from itertools import chain

    from cdi_core import parallel
    from cdi_service.findings import print_reports, style_of
    from cdi_service.output import plural, say
    from harvester.files import Files

    style, files = style_of(every=every, as_json=as_json, as_csv=as_csv), Files(paths)
    reports = parallel.spread(checker(context).reports, parallel.chunks(files.records()), settings(context).workers)
    verdicts = print_reports(chain.from_iterable(reports), style)
    tell_passed_over(files)
    if style.is_text:
        say(f"{plural(verdicts.total(), 'record')}: {verdicts[True]:,} valid, {verdicts[False]:,} invalid")
    if verdicts[False]:
        raise typer.Exit(1)


def checker(context: typer.Context) -> Checker:
    from cdi_core import times, vocabularies
    from validation.check import Checker

    provide_lists(context)
    with database(context).read() as connection:
        return Checker(vocabularies.snapshot(connection), settings(context).rule_grades, times.now())
