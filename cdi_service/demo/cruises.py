"""Believable cruises of two invented data centres, the same for the same seed."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from cdi_core.geometry import Area, Box, Position, Track
from cdi_core.record import Activity, Depths, Format, Link, Organisation, Record, Resolution
from cdi_core.writer import INSPIRE_REPORTS, PROFILE
from cdi_service.demo.terms import term, terms

TRACK_POSITIONS = 1000


def _organisation(code: int, host: str, street: str, city: str, country: str) -> Organisation:
    return Organisation(
        code,
        term("EDMO", str(code)).label,
        f"data@{host}.example.org",
        street=street,
        city=city,
        country=term("C32", country),
        website=f"https://{host}.example.org/",
    )


class Centre(NamedTuple):
    name: str
    organisation: Organisation
    partner: Organisation
    ship: str
    sea: str
    middle: Position
    project: str


NORDIC = Centre(
    "nordic",
    _organisation(90001, "nordic", "Kaigata 1", "Tromsø", "NO"),
    _organisation(90003, "fjord", "Strandveien 2", "Bodø", "NO"),
    "Havørn",
    "Norwegian Sea",
    (2.5, 68.0),
    "990001",
)
# Its cruises cross the antimeridian.
PACIFIC = Centre(
    "pacific",
    _organisation(90002, "pacific", "3 Harbour Quay", "Wellington", "NZ"),
    _organisation(90004, "university", "4 College Road", "Dunedin", "NZ"),
    "Kōwhai",
    "south-west Pacific",
    (180.0, -33.0),
    "990002",
)


class Gear(NamedTuple):
    short: str
    what: str
    instrument: str
    model: str
    parameters: str
    deepest: float


_CASTS = [
    Gear("ctd", "CTD profile", "130", "TOOL0058", "AHGT TEMP PSAL DOXY", 2500),
    Gear("bot", "Water bottle samples", "30", "TOOLZZZ", "AHGT NTRA PHOS CPWC", 1000),
    Gear("xbt", "XBT profile", "132", "TOOL0263", "AHGT TEMP", 760),
]
_UNDERWAY = [
    Gear("tsg", "Underway thermosalinograph data", "133", "TOOLZZZ", "TEMP PSAL", 6),
    Gear("adcp", "Ship ADCP currents", "115", "TOOLZZZ", "AHGT RFVL", 700),
]
_SURVEY = Gear("mbes", "Multibeam survey", "157", "TOOLZZZ", "MBAN", 3200)


def cruises(centre: Centre, seed: int = 0) -> Iterator[Record]:
    """Endless cruises of twenty records: two tracks, one surveyed area and seventeen stations."""
    random = Random(f"{centre.name} {seed}")
    for number in count(1):
        departure = datetime(2005, 1, 1, tzinfo=UTC) + timedelta(minutes=random.randrange(19 * 365 * 24 * 60))
        yield from _cruise(centre, f"{centre.name[:3].upper()}{number:04}", departure, random)


def _cruise(centre: Centre, cruise_id: str, departure: datetime, random: Random) -> Iterator[Record]:
    route = _route(centre.middle, random)
    step = timedelta(minutes=random.randint(5, 9))
    cruise = Activity(f"{centre.ship} {departure:%B %Y}", cruise_id, departure.date().isoformat())
    revised = (departure + timedelta(days=random.randint(40, 400))).date().isoformat()
    shared = Record(
        local_id="",
        author=centre.organisation,
        profile=PROFILE,
        metadata_date=revised,
        revision_date=revised,
        originators=(random.choice([centre.organisation, centre.partner]),),
        custodian=centre.organisation,
        distributor=centre.organisation,
        platform_class=term("L06", "31"),
        projects=terms("EDMERP", random.choice([centre.project, ""])),
        access=terms("L08", random.choice(["CB", "CB", "LS", "RS"])),
        cruise=cruise,
        horizontal_datum=term("L10", "4326"),
        quality_reports=INSPIRE_REPORTS,
        lineage="Checked for range, spikes and position, and flagged on the SeaDataNet scale.",
    )

    def observed(gear: Gear, suffix: str, first: int, last: int) -> Record:
        local_id = f"{cruise_id}_{gear.short}{suffix}"
        water_depth = float(random.randint(900, 3600))
        deepest = round(min(gear.deepest, water_depth - 10) * random.uniform(0.8, 1), 1)
        size = round(random.uniform(0.02, 4), 3)
        return replace(
            shared,
            local_id=local_id,
            dataset_id=local_id,
            title=f"{gear.what}, cruise {cruise.name}{suffix.replace('_', ', station ')}",
            abstract=f"{gear.what} down to {deepest:g} m, from RV {centre.ship} in the {centre.sea}.",
            parameters=terms("P02", gear.parameters),
            instruments=terms("L05", gear.instrument),
            device_models=terms("L22", gear.model),
            start=f"{departure + first * step:%Y-%m-%dT%H:%M:%S}",
            end=f"{departure + last * step:%Y-%m-%dT%H:%M:%S}",
            depths=Depths(float(random.randint(1, 4)), deepest, term("L11", "D08"), water_depth),
            formats=(Format(term("L24", "XYZ" if gear is _SURVEY else "ODV"), "0.4"),),
            links=(Link(f"{centre.organisation.website}data/{local_id}", "", "HTTP-DOWNLOAD", "download", size),),
        )

    for gear in _UNDERWAY:
        yield replace(
            observed(gear, "", 0, len(route) - 1),
            geometry_type="curve",
            boxes=(Box.around(route),),
            tracks=(Track(route, cruise_id),),
            resolutions=(Resolution("time", step.seconds / 60, "UMIN"),),
        )
    outline = _outline(route[500])
    survey = observed(_SURVEY, "", 480, 520)
    yield replace(survey, geometry_type="surface", boxes=(Box.around(outline),), areas=(Area(outline),))
    for number in range(1, 18):
        at = number * 55 + random.randint(-15, 15)
        cast = observed(random.choice(_CASTS), f"_{number:02}", at, at + random.randint(1, 8))
        station = Activity(f"Station {number}", f"{cruise_id}_{number:02}", (cast.start or "")[:10])
        yield replace(cast, geometry_type="point", boxes=(Box.around([route[at]]),), station=station)


def _position(longitude: float, latitude: float) -> Position:
    return round((longitude + 180) % 360 - 180, 6), round(latitude, 6)


def _route(middle: Position, random: Random) -> tuple[Position, ...]:
    """A wandering course from west to east, past the middle of the sea."""
    longitude, latitude = middle[0] - random.uniform(1, 3), middle[1] + random.uniform(-1.5, 1.5)
    heading, route = 0.0, []
    for _ in range(TRACK_POSITIONS):
        heading = max(-1.2, min(1.2, heading + random.gauss(0, 0.15)))
        longitude, latitude = longitude + 0.007 * math.cos(heading), latitude + 0.003 * math.sin(heading)
        route.append(_position(longitude, latitude))
    return tuple(route)


def _outline(around: Position) -> tuple[Position, ...]:
    corners = [(-0.15, -0.04), (0.14, -0.05), (0.16, 0.04), (-0.13, 0.05), (-0.15, -0.04)]
    return tuple(_position(around[0] + east, around[1] + north) for east, north in corners)
