"""Shows the audit trail."""

from typing import Annotated

import typer

from cdi_service.commands.context import Json, ProviderFilter, reading


def audit(
    context: typer.Context,
    provider: ProviderFilter = None,
    batch: Annotated[int | None, typer.Option(metavar="N", min=1, max=2**31 - 1, help="Only this batch's.")] = None,
    as_json: Json = False,
) -> None:
    """Show who did what, oldest first."""
    from cdi_core import providers
    from cdi_core.audit import trail
    from cdi_service.output import listing

    connection = reading(context)
    provider_id = providers.find(connection, provider).id if provider else None
    events = trail(connection, provider_id=provider_id, batch_id=batch)
    listing(events, "at actor action provider batch detail", "Nothing has been done yet.", as_json=as_json)
