"""What commands share: their options, and the way to settings and database."""

import getpass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from cdi_core.database import Database
    from cdi_core.settings import Settings

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
Csv = Annotated[bool, typer.Option("--csv", help="Print a CSV table, one finding a row.")]
Every = Annotated[bool, typer.Option("--all", help="List every finding, instead of grouping by rule.")]
Paths = Annotated[list[Path], typer.Argument(metavar="PATH...", help="XML files, folders and zips.", readable=False)]
ProviderName = Annotated[str, typer.Argument(metavar="NAME", help="The provider.")]
ProviderFilter = Annotated[str | None, typer.Option("--provider", metavar="NAME", help="Only this provider's.")]
BatchNumber = Annotated[int, typer.Argument(metavar="N", min=1, max=2**31 - 1, help="The batch's number.")]


def settings(context: typer.Context) -> Settings:
    from cdi_core.settings import load_settings

    return load_settings(**context.obj)


def database(context: typer.Context) -> Database:
    """Open until the command ends."""
    from cdi_core.database import open_database

    if "database" not in context.meta:
        context.meta["database"] = context.with_resource(open_database(settings(context)))
    return context.meta["database"]  # type: ignore[no-any-return]


def reading(context: typer.Context) -> Connection:
    return context.with_resource(database(context).read())


def actor() -> str:
    """Who the audit trail names for a command."""
    try:
        return getpass.getuser()
    except OSError:
        return "unknown"
