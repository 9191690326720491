"""The `cdi` command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from cdi_core.errors import CdiError
from cdi_service.commands import (
    audit,
    batch,
    demo,
    hits,
    intake,
    provider,
    record,
    repair,
    rules,
    validate,
    vocab,
    worker,
)

app = typer.Typer(
    help="Harvest, validate, review and publish SeaDataNet CDI records.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    validate.validate,
    repair.repair,
    rules.rules,
    hits.hits,
    intake.harvest,
    intake.submit,
    batch.promote,
    worker.worker,
    worker.schedule,
    audit.audit,
):
    app.command()(command)
for name, group in [("vocab", vocab), ("provider", provider), ("batch", batch), ("record", record)]:
    app.add_typer(group.app, name=name, help=group.__doc__, no_args_is_help=True)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("cdi-service"))
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    home: Annotated[
        Path | None,
        typer.Option(help="Use the state in this folder, whatever CDI_HOME and CDI_DATABASE_URL say."),
    ] = None,
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    context.obj = {"home": home, "database_url": None} if home else {}


def main() -> None:
    try:
        app(prog_name="cdi")
    except CdiError as error:
        _fail(str(error))
    except OSError as error:
        _fail(
            f"{error.filename or 'The system'}: {error.strerror or error}. Check the path, permissions and disk space."
        )


def _fail(message: str) -> None:
    from cdi_service.output import warn

    warn(f"error: {message}")
    sys.exit(1)
