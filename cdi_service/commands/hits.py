"""Tests a provider's CSW without harvesting it."""

from datetime import date
from typing import Annotated

import typer

from cdi_service.commands.context import Json, ProviderName, reading, settings
from cdi_service.commands.intake import parse_day


def hits(
    context: typer.Context,
    name: ProviderName,
    since: Annotated[
        list[date] | None, typer.Option(parser=parse_day, metavar="DATE", help="Count from this day; may be repeated.")
    ] = None,
    ids: Annotated[bool, typer.Option("--ids", help="List the LOCAL_CDI_IDs behind each count.")] = False,
    diagnose: Annotated[bool, typer.Option("--diagnose", help="Print only the diagnosis of the server.")] = False,
    as_json: Json = False,
) -> None:
    """Count a CSW's records by revision date, and diagnose the server."""
    from cdi_core import providers, times
    from cdi_service.output import json_lines, say, table
    from harvester import hits as check_hits
    from harvester.csw import Csw, Plan

    connection = reading(context)
    provider = providers.find(connection, name)
    csw = Csw(providers.csw_address(provider), Plan(), settings(context), providers.credentials(connection, provider))
    days: list[date | None] = [*since] if since else ([None] if ids else check_hits.usual_dates(times.now().date()))
    with csw.connected() as server:
        # Also finds the name by which this server knows the revision date.
        if not server.dates_work and not since:
            days = [None]
        counts = [] if diagnose else [check_hits.hits(csw, server, day, with_ids=ids) for day in days]
        wanted = diagnose or not (as_json or since or ids)
        findings = list(check_hits.diagnose(server, settings(context).harvest_page_size)) if wanted else []
    if as_json:
        json_lines([*counts, *findings])
        return
    if counts:
        table(["REVISED SINCE", "HITS"], ([one.since or "any date", one.hits] for one in counts), "")
    for one in counts:
        for local_id in one.local_ids or []:
            say(f"{one.since}  {local_id}" if len(counts) > 1 else local_id)
    for finding in findings:
        say(f"{'ok  ' if finding.ok else 'note'}  {finding.check}: {finding.message}")
