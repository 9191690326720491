"""Register data centres."""

import getpass
import sys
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
    from cdi_core import providers, vocabularies
    from cdi_service.output import warn

    codes = _codes(edmo, more)
    _print([providers.add(database(context), name, codes, csw, actor=actor())], as_json)
    known = vocabularies.snapshot(reading(context)).get("EDMO")
    for code in (code for code in codes if known and str(code) not in known):
        warn(f"{code} is not in the loaded EDMO list. Check it, or fetch a newer list with `cdi vocab sync`.")


@app.command("set")
def set_(
    context: typer.Context,
    name: ProviderName,
    edmo: Annotated[list[str] | None, typer.Option(metavar="N...", help="All of its EDMO codes.")] = None,
    more: MoreCodes = None,
    csw: Csw = None,
    user: Annotated[
        str | None,
        typer.Option("--csw-user", help="For HTTP Basic; '' for none. The password is read from standard input."),
    ] = None,
    email: Annotated[str | None, typer.Option(help="Who gets mail, separated by commas; '' for nobody.")] = None,
    as_json: Json = False,
) -> None:
    """Change a provider's EDMO codes, CSW address, credentials or mail addresses."""
    from cdi_core import providers

    if not edmo and (more or (csw is None and user is None and email is None)):
        raise typer.BadParameter("Say what to change, with --edmo, --csw, --csw-user or --email.")
    password = (getpass.getpass() if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")) if user else ""
    if user and not password:
        raise typer.BadParameter("--csw-user needs the password on standard input.")
    changed = providers.change(database(context), name, _codes(edmo, more) if edmo else None, csw, actor=actor())
    if user is not None:
        providers.set_credentials(database(context), name, user, password, actor=actor())
    if email is not None:
        changed = providers.set_emails(database(context), name, email.replace(",", " ").split(), actor=actor())
    _print([changed], as_json)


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
    listing(providers, "name edmo_codes csw_url emails", nothing, as_json=as_json)
