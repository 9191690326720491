"""Dates and times as records write them."""

import re
from datetime import UTC, datetime

# ISO 8601 as written, because the precision is information: 2003, 2003-05, 2003-05-17, 2003-05-17T08:30:00Z.
type IsoTime = str

_ISO = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d)(?:T(\d\d:\d\d(?::\d\d(?:\.\d+)?)?))?)?)?(Z|[+-]\d\d:\d\d)?", re.ASCII)


def earliest(written: IsoTime) -> datetime:
    """The first instant that `written` covers. No zone means UTC. Raises ValueError."""
    if not (match := _ISO.fullmatch(written)):
        raise ValueError(written)
    year, month, day, time, zone = match.groups()
    return datetime.fromisoformat(f"{year}-{month or '01'}-{day or '01'}T{time or '00:00'}{zone or 'Z'}")


def now() -> datetime:
    return datetime.now(UTC)
