"""When two records are probably one observation, and when an update is probably a mistake."""

import math
from collections.abc import Iterator
from datetime import date, timedelta

from cdi_core.geometry import Box, Position
from cdi_core.settings import Settings
from cdi_core.times import earliest, latest
from staging.footprints import DAY, EARTH_KM, Footprint, Moment, Precision

# How far rounding to one decimal can move a position.
ROUNDING_KM = 7.9

# Every other code needs the centre's consent, and ranks 2.
_STRICTNESS = {"UN": 0, "CA": 0, "CB": 0, "LS": 1, "NA": 3}


def distance_km(a: Position, b: Position) -> float:
    across, up = math.radians(b[0] - a[0]), math.radians(b[1] - a[1])
    narrowing = math.cos(math.radians(a[1])) * math.cos(math.radians(b[1]))
    haversine = math.sin(up / 2) ** 2 + narrowing * math.sin(across / 2) ** 2
    return 2 * EARTH_KM * math.asin(math.sqrt(min(1, max(0, haversine))))


def same_kind(a: Footprint, b: Footprint) -> bool:
    """An unknown instrument excludes nothing."""
    instruments_differ = a.instruments and b.instruments and a.instruments.isdisjoint(b.instruments)
    return not instruments_differ and not a.parameters.isdisjoint(b.parameters)


def near(a: Footprint, b: Footprint, settings: Settings) -> list[str] | None:
    """The reasons to take the two for one observation, or None."""
    if not (a.box and b.box and a.start and b.start and a.end and b.end):
        return None
    seconds, km, padded = settings.duplicate_minutes * 60, settings.duplicate_km, a.author != b.author
    if not (when := _same_time(a.start, b.start, seconds, padded)) or not same_kind(a, b):
        return None
    if a.depths and b.depths and _depths_exclude(a.depths, b.depths):
        return None
    if not (where := same_place(a, b, km)):
        return None
    # A station's copy often lacks its end time. A track that ends at another time is another track.
    if distance_km((a.box[0], a.box[2]), (a.box[1], a.box[3])) > km and not _same_time(a.end, b.end, seconds, padded):
        return None
    instruments = ", ".join(sorted(a.instruments & b.instruments))
    return [
        where,
        when,
        f"instruments in common: {instruments}" if instruments else "an instrument is not known",
        f"parameters in common: {', '.join(sorted(a.parameters & b.parameters))}",
        "depths overlap" if a.depths and b.depths else "a depth is not known",
    ]


def _same_time(a: Moment, b: Moment, seconds: float, padded: bool) -> str | None:
    """Within one centre, midnight is a time like any other. From another centre it may be a `padded` date."""
    coarsest, apart = max(a.precision, b.precision), abs(a.seconds - b.seconds)
    if coarsest is not Precision.DATE and apart <= seconds:
        return f"{apart / 60:.0f} minutes apart"
    if coarsest >= (Precision.MIDNIGHT if padded else Precision.DATE) and a.seconds // DAY == b.seconds // DAY:
        return "the same day, and a time of day is not known"
    return None


def same_place(a: Footprint, b: Footprint, km: float) -> str | None:
    if not a.box or not b.box or not _close((a.box[1], a.box[3]), (b.box[1], b.box[3]), km):
        return None
    return _close((a.box[0], a.box[2]), (b.box[0], b.box[2]), km)


def _close(a: Position, b: Position, km: float) -> str | None:
    if (apart := distance_km(a, b)) <= km:
        return f"{apart:.1f} km apart"
    if apart <= ROUNDING_KM and (_rounds_to(a, b) or _rounds_to(b, a)):
        return f"{apart:.1f} km apart, but one position is the other rounded"
    return None


def _rounds_to(fine: Position, coarse: Position) -> bool:
    decimals = next((n for n in range(1, 5) if all(round(degrees, n) == degrees for degrees in coarse)), 5)
    half = 0.5 * 10.0**-decimals + 1e-9
    return abs((fine[0] - coarse[0] + 180) % 360 - 180) <= half and abs(fine[1] - coarse[1]) <= half


def _depths_exclude(a: tuple[float, float], b: tuple[float, float]) -> bool:
    (top, bottom), (next_top, next_bottom) = sorted([a, b])
    # Layers that only touch, such as hauls of 0-50 and 50-100 m, are different samples.
    if top < bottom and next_top < next_bottom:
        return bottom <= next_top
    gap = next_top - bottom
    return gap >= 0.5 if bottom.is_integer() or next_top.is_integer() else gap > 0


def doubts(update: Footprint, published: Footprint, settings: Settings) -> Iterator[str]:
    """The reasons not to let `update` overwrite `published` unasked."""
    if update.revised and published.revised and latest(update.revised) < earliest(published.revised):
        yield f"its revision date {update.revised} is older than the published {published.revised}"
    if _strictness(update) < _strictness(published):
        yield f"it loosens access from {', '.join(sorted(published.access))} to {', '.join(sorted(update.access))}"
    if update.box and published.box and (km := _gap_km(Box(*update.box), Box(*published.box))) > settings.doubtful_km:
        yield f"it moves the observation by {km:,.0f} km, from {_corner(published.box)} to {_corner(update.box)}"
    if (hours := max(_hours_after(update, published), _hours_after(published, update))) > settings.doubtful_hours:
        yield (
            f"it moves the observation by {f'{hours / 24:,.0f} days' if hours > 48 else f'{hours:.0f} hours'}, "
            + _from_to(published, update)
        )


def _corner(box: tuple[float, float, float, float]) -> str:
    return f"{abs(box[2]):.3f}°{'NS'[box[2] < 0]} {abs(box[0]):.3f}°{'EW'[box[0] < 0]}"


def _from_to(*footprints: Footprint) -> str:
    days = (date(1970, 1, 1) + timedelta(days=one.start.seconds // DAY) for one in footprints if one.start)
    return "from " + " to ".join(map(str, days))


def _strictness(footprint: Footprint) -> int:
    return max((_STRICTNESS.get(code, 2) for code in footprint.access), default=2)


def _hours_after(later: Footprint, earlier: Footprint) -> float:
    """The gap between two periods, so that a series which only grows has not moved."""
    if not later.start or not earlier.end:
        return 0
    return (later.start.seconds - earlier.end.seconds - DAY * (earlier.end.precision is Precision.DATE)) / 3600


def _gap_km(a: Box, b: Box) -> float:
    b_east_of_a, a_east_of_b = (b.west - a.west) % 360 - a.width, (a.west - b.west) % 360 - b.width
    across = max(0, min(b_east_of_a, a_east_of_b))
    lower, upper = sorted([min(a.north, b.north), max(a.south, b.south)])
    if a.south <= b.north and b.south <= a.north:
        lower = upper = max(lower, upper, key=abs)
    return distance_km((0, lower), (across, upper))
