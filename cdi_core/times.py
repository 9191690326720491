"""Dates and times as records write them."""

import re
from calendar import monthrange
from datetime import UTC, datetime
from functools import lru_cache

# ISO 8601 as written, because the precision is information: 2003, 2003-05, 2003-05-17, 2003-05-17T08:30:00Z.
type IsoTime = str

_ISO = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d)(?:T(\d\d:\d\d(?::\d\d(?:\.\d+)?)?))?)?)?(Z|[+-]\d\d:\d\d)?", re.ASCII)


@lru_cache(maxsize=256)
def earliest(written: IsoTime) -> datetime:
    """The first instant that `written` covers. No zone means UTC. Raises ValueError."""
    if not (match := _ISO.fullmatch(written)):
        raise ValueError(written)
    year, month, day, time, zone = match.groups()
    instant = datetime.fromisoformat(f"{year}-{month or '01'}-{day or '01'}T{time or '00:00'}{zone or 'Z'}")
    try:
        instant.astimezone(UTC)
    except OverflowError:
        raise ValueError(written) from None
    return instant


def latest(written: IsoTime) -> datetime:
    """The last instant that `written` covers, to the second: the end of 2003 for `2003`."""
    first = earliest(written)
    if "T" in written:
        return first
    _, month, day, *_ = _ISO.fullmatch(written).groups()  # type: ignore[union-attr]
    last_month = first.month if month else 12
    last_day = first.day if day else monthrange(first.year, last_month)[1]
    return first.replace(month=last_month, day=last_day, hour=23, minute=59, second=59)


def now() -> datetime:
    return datetime.now(UTC)
