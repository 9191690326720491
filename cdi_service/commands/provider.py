"""Register data centres."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from cdi_service.commands.context import Json, ProviderName, actor, database, reading

if TYPE_CHECKING:
    from cdi_core.providers import Provider

app = typer.Typer()

# An option takes one value, so the others of `--edmo 1 2 3` arrive as arguments.
MoreCodes = Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")]
Csw = Annotated[str | None, typer.Option(metavar="URL", help="Its CSW endpoint; '' for none.")]


@app.command()
def add(
    context: typer.Context,
    name: ProviderName,
    edmo: Annotated[list[str], typer.Option(metavar="N...", help="Its EDMO codes.")],
    more: MoreCodes = None,
    csw: Csw = None,
    as_json: Json = False,
) -> None:
    """Register a data centre."""
    from cdi_core import providers

    codes = _codes(edmo, more)
    _print([providers.add(database(context), name, codes, csw, actor=actor())], as_json)


@app.command("set")
def set_(
    context: typer.Context,
    name: ProviderName,
    edmo: Annotated[list[str] | None, typer.Option(metavar="N...", help="All of its EDMO codes.")] = None,
    more: MoreCodes = None,
    csw: Csw = None,
    as_json: Json = False,
) -> None:
    """Change a provider's EDMO codes or CSW address."""
    from cdi_core import providers

    if not edmo and (more or csw is None):
        raise typer.BadParameter("Say what to change, with --edmo or --csw.")
    codes = _codes(edmo, more) if edmo else None
    _print([providers.change(database(context), name, codes, csw, actor=actor())], as_json)


@app.command("list")
def list_(context: typer.Context, as_json: Json = False) -> None:
    """Show the providers."""
    from cdi_core.providers import all_providers

    _print(all_providers(reading(context)), as_json)


def _codes(edmo: list[str], more: list[str] | None) -> list[int]:
    words = " ".join([*edmo, *(more or [])]).replace(",", " ").split() or [""]
    for word in words:
        if not word.isdecimal() or len(word) > 18:
            raise typer.BadParameter(f"{word!r} is not an EDMO code. Give numbers, like --edmo 486 1022.")
    return [int(word) for word in words]


def _print(providers: Iterable[Provider], as_json: bool) -> None:
    from cdi_service.output import listing

    nothing = "There is no provider yet. Run `cdi provider add`."
    listing(providers, "name edmo_codes csw_url", nothing, as_json=as_json)
