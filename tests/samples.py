"""Records for tests: our own from the writer, and the place of other people's."""

import os
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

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
    return replace(STATION, **{"local_id": local_id, "dataset_id": local_id} | changes)


def xml(local_id="a", **changes):
    return write(record(local_id, **changes))


def edited(content, old, new):
    assert old.encode() in content, old
    return content.replace(old.encode(), new.encode(), 1)


def line_of(content, text):
    return content[: content.index(text.encode())].count(b"\n") + 1


def identifier_of(content):
    return file_identifier(parse(content))
