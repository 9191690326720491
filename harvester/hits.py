"""The "check hits" test, with which a data centre sees that its revision dates select the right records."""

from collections.abc import Iterator
from datetime import date, timedelta

from msgspec import Struct

from cdi_core.errors import CdiError
from cdi_core.reader import local_id
from harvester.csw import Csw
from harvester.geonetwork import restored
from harvester.query import Slice
from harvester.server import EVERYTHING, LONG_AGO, Server

_DAYS_BACK = (0, 7, 30, 91, 365, 5 * 365, 10 * 365)


class Hits(Struct, frozen=True, omit_defaults=True):
    since: date | None
    hits: int
    local_ids: list[str] | None = None


class Diagnosis(Struct, frozen=True):
    check: str
    ok: bool
    message: str


def usual_dates(today: date) -> list[date | None]:
    return [*(today - timedelta(days=days) for days in _DAYS_BACK), None]


def hits(csw: Csw, server: Server, since: date | None, *, with_ids: bool) -> Hits:
    if not with_ids:
        return Hits(since, server.count(Slice(since=since)))
    names = sorted(local_id(raw.name) for raw in csw.walk("brief").cover(Slice(since=since)))
    if csw.shortfall:
        raise CdiError(csw.shortfall)
    return Hits(since, len(names), names)


def diagnose(server: Server, page_size: int) -> Iterator[Diagnosis]:
    total = server.total
    yield Diagnosis(
        "requests", True, f"It answers {'POST' if server.dialect.post else 'only GET'}, and counts {total:,} records."
    )
    if not total:
        yield Diagnosis(
            "records", False, "It holds no record that the harvester may see. Publish them, or give credentials."
        )
        return
    yield _dates(server)
    size = min(page_size, total)
    records = server.page(EVERYTHING, 1, size, "full")[1]
    cut = f"It cuts pages to {len(records)} records, which only slows the harvest."
    yield Diagnosis(
        "page cap", len(records) >= size, cut if len(records) < size else f"It sends {size} records at once."
    )
    names = [[raw.name for raw in server.page(EVERYTHING, 1, size, "brief")[1]] for _ in range(2)]
    steady = names[0] == names[1]
    yield Diagnosis(
        "order", steady, "Its order holds." if steady else "Its order varies, so the harvest goes in small slices."
    )
    limit = server.window(EVERYTHING, total) or (total if server.is_capped(EVERYTHING, total) else None)
    way = "splits by identifier" if server.identifiers_work else "cannot split by identifier, and may end incomplete"
    yield Diagnosis(
        "window",
        not limit,
        f"It stops at {limit:,} records; the harvest {way}." if limit else "Its last record can be reached.",
    )
    if any(restored(raw.xml) for raw in records):
        yield Diagnosis(
            "CDI elements", False, "It renames SDN_DataIdentification, as GeoNetwork does; the harvest restores it."
        )
    elif any(b"SDN_DataIdentification" in raw.xml for raw in records):
        yield Diagnosis("CDI elements", True, "The SeaDataNet elements arrive intact.")
    else:
        yield Diagnosis(
            "CDI elements", False, "The first records have no SeaDataNet elements. Have it send the stored XML."
        )


def _dates(server: Server) -> Diagnosis:
    if not server.dates_work:
        return Diagnosis(
            "date filter", False, "It refuses or ignores the revision date, so each harvest fetches everything."
        )
    if undated := server.total - server.count(Slice(since=LONG_AGO)):
        return Diagnosis(
            "date filter", False, f"{undated:,} records match no revision date; only the sweep finds them."
        )
    return Diagnosis("date filter", True, "It filters by revision date.")
