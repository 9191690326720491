"""Read and withdraw published records."""

from typing import TYPE_CHECKING, Annotated

import typer

from cdi_service.commands.context import Json, ProviderFilter, ProviderName, actor, database, reading

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from production.records import Listing

app = typer.Typer()

_ID_HELP = "A LOCAL_CDI_ID, with EDMO: before it if that is ambiguous."
Id = Annotated[str, typer.Argument(metavar="ID", help=_ID_HELP)]
Ids = Annotated[list[str], typer.Argument(metavar="ID...", help=_ID_HELP)]
Version = Annotated[int | None, typer.Option(min=1, max=2**31 - 1, help="This version, not the published one.")]


def _find(connection: Connection, name: str, typed: str) -> Listing:
    from cdi_core import providers
    from production import records

    return records.find(connection, providers.find(connection, name), [typed])[0]


@app.command("list")
def list_(
    context: typer.Context,
    provider: ProviderFilter = None,
    withdrawn: Annotated[bool, typer.Option("--withdrawn", help="Show the withdrawn records instead.")] = False,
    as_json: Json = False,
) -> None:
    """Show the records in production."""
    from cdi_core import providers
    from cdi_service.output import listing
    from production import records

    connection = reading(context)
    found = records.listed(connection, providers.find(connection, provider) if provider else None, withdrawn=withdrawn)
    fields = f"cdi_id provider edmo_code local_id {'withdrawn_version' if withdrawn else 'version'}"
    listing(found, fields, f"No record is {'withdrawn' if withdrawn else 'in production'}.", as_json=as_json)


@app.command()
def history(context: typer.Context, name: ProviderName, record: Id, as_json: Json = False) -> None:
    """Show what happened to a record, and which version was published afterwards."""
    from cdi_service.output import listing
    from production import records

    connection = reading(context)
    changes = records.history(connection, _find(connection, name, record))
    listing(changes, "at action version batch actor", "", as_json=as_json)


@app.command()
def xml(
    context: typer.Context,
    name: ProviderName,
    record: Id,
    version: Version = None,
    published: Annotated[
        bool, typer.Option("--published", help="With the elements that its CSW renamed restored.")
    ] = False,
) -> None:
    """Print a record as it was received."""
    from cdi_service.output import write_bytes
    from production import records

    connection = reading(context)
    packed = records.document(connection, _find(connection, name, record), version)
    write_bytes(packed.unpack_published() if published else packed.unpack_xml())


@app.command()
def fields(context: typer.Context, name: ProviderName, record: Id, version: Version = None) -> None:
    """Print the fields read from a record, as one line of JSON."""
    from cdi_service.output import json_lines
    from production import records

    connection = reading(context)
    json_lines([records.document(connection, _find(connection, name, record), version).unpack_record()])


@app.command()
def withdraw(context: typer.Context, name: ProviderName, ids: Ids, as_json: Json = False) -> None:
    """Take records out of production at once."""
    _set_withdrawn(context, name, ids, True, as_json)


@app.command()
def reinstate(context: typer.Context, name: ProviderName, ids: Ids, as_json: Json = False) -> None:
    """Put withdrawn records back."""
    _set_withdrawn(context, name, ids, False, as_json)


def _set_withdrawn(context: typer.Context, name: str, ids: list[str], withdrawn: bool, as_json: bool) -> None:
    from cdi_core import providers
    from cdi_service.output import listing, warn
    from production.withdrawal import set_withdrawn

    opened = database(context)
    with opened.read() as connection:
        provider = providers.find(connection, name)
    changed = set_withdrawn(opened, provider, ids, withdrawn, actor=actor())
    for one in changed:
        if not one.version and not one.withdrawn_version:
            warn(f"{one.local_id} has no version left: its batches were rolled back. The next harvest may bring it.")
    listing(changed, "cdi_id provider local_id version withdrawn_version", "", as_json=as_json)
