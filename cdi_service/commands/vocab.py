"""Load and list the vocabularies."""

from pathlib import Path
from typing import Annotated

import typer

from cdi_service.commands.context import Json, reading
from cdi_service.commands.intake import intake

app = typer.Typer()


@app.command()
def load(
    context: typer.Context,
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="CSV with the columns list, code, label, deprecated."),
    ],
    as_json: Json = False,
) -> None:
    """Replace the lists that the files hold, and check the batches that waited for them."""
    from cdi_core.vocabularies import load_files
    from cdi_service.output import json_lines, plural, say
    from cdi_service.reports import print_batch

    with intake(context, "Checking") as work:
        loaded = load_files(work.database, paths, actor=work.actor)
        checked = work.recheck_waiting()
    if as_json:
        json_lines(loaded)
        return
    say(f"Loaded {plural(len(loaded), 'list')} with {plural(sum(one.terms for one in loaded), 'term')}.")
    for batch in checked:
        print_batch(batch, as_json=False)


@app.command("list")
def list_(context: typer.Context, as_json: Json = False) -> None:
    """Show the loaded lists."""
    from cdi_core.vocabularies import loaded_lists
    from cdi_service.output import listing

    nothing = "No list is loaded. Run `cdi vocab load FILE`."
    listing(loaded_lists(reading(context)), "list terms loaded_at source", nothing, as_json=as_json)
