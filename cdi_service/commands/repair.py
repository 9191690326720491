"""Writes mended copies of files."""

from pathlib import Path
from typing import Annotated

import typer

from cdi_service.commands.context import Every, Json, Paths, settings
from cdi_service.commands.intake import tell_passed_over
from cdi_service.commands.validate import checker


def repair(
    context: typer.Context,
    paths: Paths,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the copies go, under the same names.")],
    every: Every = False,
    as_json: Json = False,
) -> None:
    """Write copies with the mechanical faults mended. The originals are never touched."""
    from functools import partial
    from itertools import chain

    from cdi_core import parallel
    from cdi_service.copies import Copies
    from cdi_service.findings import Groups
    from cdi_service.output import json_lines, plural, say, warn
    from harvester.files import Files
    from validation.repair import repair_all

    copies, files = Copies(paths, out), Files(paths, but_not=out)
    job = partial(repair_all, checker(context))
    made, left = Groups(every=every), Groups(every=every)
    total = mended = valid = unwritten = 0
    for result in chain.from_iterable(
        parallel.spread(job, parallel.chunks(files.records()), settings(context).workers)
    ):
        report = result.report
        copy, problem = copies.write(result.raw)
        if problem:
            warn(f"error: {report.file}: {problem}")
        total, unwritten = total + 1, unwritten + bool(problem)
        mended, valid = mended + bool(result.repairs), valid + (report.valid and not problem)
        if as_json:
            line = {"file": report.file, "out": copy and str(copy), "repairs": result.repairs}
            json_lines([line | {"valid": report.valid, "findings": report.findings}])
        else:
            made.add(report.file, (("mended", one.rule, one.line, one.message) for one in result.repairs))
            left.add_findings(str(copy or report.file), report.findings)
    tell_passed_over(files)
    if not as_json:
        made.print()
        left.print()
        invalid = total - valid - unwritten
        say(f"{plural(total, 'record')}: {mended:,} mended; in {out}, {valid:,} valid and {invalid:,} invalid")
    if unwritten or valid < total:
        raise typer.Exit(1)
