"""Review, approve and roll back batches."""

from typing import TYPE_CHECKING, Annotated

import typer

from cdi_service.commands.context import (
    BatchNumber,
    Csv,
    Every,
    Json,
    Paths,
    ProviderFilter,
    actor,
    database,
    reading,
    settings,
)
from cdi_service.commands.intake import conclude, existing, intake, provide_lists

if TYPE_CHECKING:
    from staging.batches import Batch

app = typer.Typer()

Ids = Annotated[list[str] | None, typer.Argument(metavar="ID...", help="LOCAL_CDI_IDs of this batch.")]
All = Annotated[bool, typer.Option("--all", help="All that wait for a decision.")]


def _print(batch: Batch, as_json: bool) -> None:
    from cdi_service.reports import print_batch

    print_batch(batch, as_json=as_json)


@app.command("list")
def list_(context: typer.Context, provider: ProviderFilter = None, as_json: Json = False) -> None:
    """Show the batches, oldest first."""
    from cdi_core import providers
    from cdi_service.output import json_lines, table
    from staging import batches

    connection = reading(context)
    found = batches.listed(connection, providers.find(connection, provider).id if provider else None)
    if as_json:
        json_lines(found)
        return
    counted = ["received", "new", "updated", "unchanged", "invalid", "duplicates", "dropped", "deleted"]
    header = ["batch", "provider", "source", "started", "status", "complete", *counted]
    rows = (
        [one.id, one.provider, one.source, one.started_at, one.status, "yes" if one.complete else "no"]
        + [getattr(one.counts, name) for name in counted]
        for one in found
    )
    table([name.upper() for name in header], rows, "There is no batch yet. Run `cdi harvest` or `cdi submit`.")


@app.command()
def show(context: typer.Context, number: BatchNumber, as_json: Json = False) -> None:
    """Show a batch's status, counts and next step."""
    from cdi_service.output import say
    from staging import batches

    batch = batches.get(reading(context), number)
    _print(batch, as_json)
    if as_json:
        return
    asked = f"records revised since {batch.since}" if batch.since else "all records"
    origin = f"Harvested from {batch.address} ({asked})" if batch.address else "Uploaded"
    say(f"  {origin} on {batch.started_at:%Y-%m-%d at %H:%M} UTC.")
    if batch.shortfall:
        say(f"  {batch.shortfall}")


@app.command()
def errors(
    context: typer.Context,
    number: BatchNumber,
    warnings: Annotated[bool, typer.Option("--warnings", help="In JSON and CSV, add valid records' warnings.")] = False,
    every: Every = False,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Show why records were refused."""
    from cdi_service.findings import print_reports, style_of
    from cdi_service.output import plural, say
    from staging import log

    style = style_of(every=every, as_json=as_json, as_csv=as_csv)
    reports = log.reports(reading(context), number, warnings=warnings or style.is_text)
    verdicts = print_reports(reports, style)
    if style.is_text:
        hint = f" `cdi batch xml {number} ID` shows one as it was received." if verdicts[False] else ""
        say(f"Batch {number} has {plural(verdicts[False], 'invalid record')}.{hint}")


@app.command()
def duplicates(
    context: typer.Context,
    number: BatchNumber,
    decided: Annotated[bool, typer.Option("--decided", help="Also show what has been kept or dropped.")] = False,
    as_json: Json = False,
) -> None:
    """Show the duplicates and doubtful updates that wait for a decision."""
    from cdi_service.reports import print_pairs
    from staging import decisions

    print_pairs(decisions.pairs(reading(context), number, decided=decided), number, as_json=as_json)


@app.command()
def keep(
    context: typer.Context, number: BatchNumber, ids: Ids = None, every: All = False, as_json: Json = False
) -> None:
    """Let duplicates or doubtful updates go in after all."""
    _print(_decide(context, number, "keep", ids, every), as_json)


@app.command()
def drop(
    context: typer.Context, number: BatchNumber, ids: Ids = None, every: All = False, as_json: Json = False
) -> None:
    """Leave duplicates or doubtful updates out."""
    _print(_decide(context, number, "drop", ids, every), as_json)


def _decide(context: typer.Context, number: int, verdict: str, ids: list[str] | None, every: bool) -> Batch:
    from cdi_service.output import warn
    from staging import decisions

    if bool(ids) == every:
        raise typer.BadParameter("Name the records, or give --all.")
    batch = decisions.decide(database(context), settings(context), number, verdict, ids or None, actor=actor())
    if batch.status not in {"decisions", "review"}:
        warn(f"Batch {number} has ended, so the records come back with the next harvest or submission.")
    return batch


@app.command()
def records(context: typer.Context, number: BatchNumber, as_json: Json = False) -> None:
    """Show each record of a batch with its outcome."""
    from cdi_service.output import listing
    from staging import log

    contents = log.contents(reading(context), number)
    listing(contents, "outcome edmo_code local_id file", f"Batch {number} has no checked record.", as_json=as_json)


@app.command()
def xml(
    context: typer.Context,
    number: BatchNumber,
    record: Annotated[str, typer.Argument(metavar="ID", help="A LOCAL_CDI_ID, or the name in the error log.")],
) -> None:
    """Print a record of a batch as it was received."""
    from cdi_service.output import write_bytes
    from staging import log

    write_bytes(log.received_xml(reading(context), number, record))


@app.command()
def compare(context: typer.Context, number: BatchNumber, paths: Paths, as_json: Json = False) -> None:
    """List what is missing, extra or different against the centre's own XML files."""
    from cdi_service.output import listing
    from harvester.files import Files
    from staging import reconciliation

    differences = list(reconciliation.compare(reading(context), number, Files(existing(paths)).records()))
    listing(differences, "difference local_id file", "The service has exactly these records.", as_json=as_json)
    if differences:
        raise typer.Exit(1)


@app.command()
def recheck(context: typer.Context, number: BatchNumber, as_json: Json = False) -> None:
    """Check the invalid records again, with today's vocabularies and EDMO codes."""
    provide_lists(context)
    with intake(context, "Checking") as work:
        batch = work.recheck(number)
    conclude(batch, None, as_json=as_json)


@app.command()
def approve(
    context: typer.Context,
    number: BatchNumber,
    data_ready: Annotated[
        bool, typer.Option("--data-ready", help="Confirm that the coupling table and data files are ready.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Release a batch for the next promotion."""
    from staging import review

    _print(review.approve(database(context), number, data_ready=data_ready, actor=actor()), as_json)


@app.command()
def unapprove(context: typer.Context, number: BatchNumber, as_json: Json = False) -> None:
    """Take an approval back."""
    from staging import review

    _print(review.unapprove(database(context), number, actor=actor()), as_json)


@app.command()
def remove(context: typer.Context, number: BatchNumber, as_json: Json = False) -> None:
    """End an open batch without publishing it."""
    from staging import review

    _print(review.remove(database(context), number, actor=actor()), as_json)


@app.command()
def rollback(context: typer.Context, number: BatchNumber, as_json: Json = False) -> None:
    """Put a promoted batch's records back as they were."""
    from staging import promotion

    _print(promotion.roll_back(database(context), number, actor=actor()), as_json)


def promote(context: typer.Context, as_json: Json = False) -> None:
    """Publish every approved batch."""
    from cdi_service.output import say, warn
    from staging import promotion

    batch = None
    for batch in promotion.promote_approved(database(context), settings(context), actor=actor()):
        if batch.status != "promoted":
            warn(f"Batch {batch.id} was sent back: its duplicates have changed since it was approved.")
        _print(batch, as_json)
    if batch is None and not as_json:
        say("No batch is approved, so there is nothing to promote.")
