"""Fetch, load and list the vocabularies."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cdi_service.commands.context import Json, actor, database, reading, settings
from cdi_service.commands.intake import intake

if TYPE_CHECKING:
    from cdi_core.vocabularies import LoadedList

app = typer.Typer()


@app.command()
def load(
    context: typer.Context,
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="CSV, a NERC list (JSON-LD, RDF/XML, Turtle), or a code-list file."),
    ],
    force: Annotated[bool, typer.Option("--force", help="Replace a list even by one under half its size.")] = False,
    as_json: Json = False,
) -> None:
    """Replace the lists that the files hold, and check the batches that waited for them."""
    from cdi_core.vocabularies import load_files

    _conclude(context, load_files(database(context), paths, force=force, actor=actor()), as_json)


@app.command()
def sync(context: typer.Context, as_json: Json = False) -> None:
    """Fetch every list from the NERC server and SeaDataNet, and check the batches that waited."""
    from cdi_core import vocabulary_sync
    from cdi_service.output import progress, warn

    with progress("Fetching"):
        loaded, problems = vocabulary_sync.sync(database(context), settings(context), actor=actor())
    _conclude(context, loaded, as_json)
    for problem in problems:
        warn(f"error: {problem}")
    if problems:
        raise typer.Exit(1)


def _conclude(context: typer.Context, loaded: list[LoadedList], as_json: bool) -> None:
    from cdi_service.output import json_lines, plural, say
    from cdi_service.reports import print_batch

    if as_json:
        json_lines(loaded)
    else:
        say(f"Loaded {plural(len(loaded), 'list')} with {plural(sum(one.terms for one in loaded), 'term')}.")
    with intake(context, "Checking") as work:
        checked = work.recheck_waiting()
    for batch in [] if as_json else checked:
        print_batch(batch, as_json=False)


@app.command("list")
def list_(
    context: typer.Context,
    history: Annotated[bool, typer.Option("--history", help="Also show the versions loaded before.")] = False,
    as_json: Json = False,
) -> None:
    """Show the loaded lists and their versions."""
    from cdi_core.vocabularies import loaded_lists
    from cdi_service.output import listing

    nothing = "No list is loaded. Run `cdi vocab sync`, or `cdi vocab load FILE`."
    lists = loaded_lists(reading(context), history=history)
    listing(lists, "list version terms loaded_at source", nothing, as_json=as_json)
