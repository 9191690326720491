"""Records for tests: our own from the writer, and the place of other people's."""

import os
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from zlib import crc32

from msgspec.structs import replace

from cdi_core.geometry import Box
from cdi_core.reader import file_identifier
from cdi_core.record import Term
from cdi_core.writer import write
from cdi_core.xml import parse
from cdi_service.demo.cruises import NORDIC, cruises

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("SAMPLE_DATA") or ROOT.parent / "shared/data")

CRUISE = list(islice(cruises(NORDIC), 20))
TRACK, AREA, STATION = CRUISE[0], CRUISE[2], CRUISE[3]
BAD_CODE = {"parameters": (Term("TEMPP", "Temperature"),)}


def record(local_id="a", **changes):
    """A station. Its time and place follow from its id, so that records with different ids are no duplicates."""
    place, hours = divmod(crc32(local_id.encode()), 199_999)
    time = (datetime.fromisoformat("2001-01-01T00:30") + timedelta(hours=hours)).isoformat()
    own = {"start": time, "end": time, "boxes": (Box.around([(round(place / 70 - 170, 4), 60.1234)]),)}
    return replace(STATION, **{"local_id": local_id, "dataset_id": local_id} | own | changes)


def copy_of(original, local_id, **changes):
    return replace(record(original), **{"local_id": local_id, "dataset_id": local_id} | changes)


def xml(local_id="a", **changes):
    return write(record(local_id, **changes))


def edited(content, old, new):
    assert old.encode() in content, old
    return content.replace(old.encode(), new.encode(), 1)


def line_of(content, text):
    return content[: content.index(text.encode())].count(b"\n") + 1


def identifier_of(content):
    return file_identifier(parse(content))
