"""A network with known duplicates, and with records that only look like duplicates."""

from datetime import datetime, timedelta
from itertools import islice
from random import Random

from msgspec.structs import replace

from cdi_core.geometry import Box, Track
from cdi_service.demo.cruises import NORDIC, PACIFIC, cruises
from cdi_service.demo.terms import terms


def later(record, **span):
    start, end = ((datetime.fromisoformat(time) + timedelta(**span)).isoformat() for time in (record.start, record.end))
    return replace(record, start=start, end=end)


def moved(record, move):
    tracks = tuple(Track(tuple(move(*position) for position in track.positions)) for track in record.tracks)
    boxes = tuple(
        Box(west, east, south, north)
        for box in record.boxes
        for (west, south), (east, north) in [(move(box.west, box.south), move(box.east, box.north))]
    )
    return replace(record, boxes=boxes, tracks=tracks, areas=())


def rounded(record, decimals):
    return moved(record, lambda longitude, latitude: (round(longitude, decimals), round(latitude, decimals)))


def deeper(record):
    top = record.depths.maximum + 5
    return replace(record, depths=replace(record.depths, minimum=top, maximum=top))


def other_gear(record):
    other = ("157", "MBAN") if record.geometry_type == "point" else ("30", "AHGT NTRA")
    return replace(record, instruments=terms("L05", other[0]), parameters=terms("P02", other[1]))


COPIES = [
    lambda record, random: record,
    lambda record, random: replace(record, title="Received from a partner", station=None),
    lambda record, random: rounded(record, random.randint(1, 4)),
    lambda record, random: later(record, minutes=random.uniform(-14, 14)),
    lambda record, random: later(rounded(record, 2), minutes=random.randint(-14, 14)),
    lambda record, random: replace(record, start=record.start[:10], end=record.end[:10]),
    lambda record, random: replace(record, depths=None, parameters=record.parameters[:2], instruments=()),
]
LOOK_ALIKES = [
    lambda record, random: other_gear(record),
    lambda record, random: deeper(record),
    lambda record, random: later(record, hours=random.uniform(1, 9)),
    lambda record, random: later(record, days=365),
    lambda record, random: moved(record, lambda longitude, latitude: (longitude, latitude + 0.1)),
]


def planted(size, seed):
    """The originals, and one planted record for each. Ids of copies start with `copy-`, of the others with `alike-`."""
    random = Random(seed)
    originals = [*islice(cruises(NORDIC, seed), size // 2), *islice(cruises(PACIFIC, seed), size // 2)]
    plants = []
    for original in originals:
        prefix, changes = random.choice([("copy", COPIES), ("alike", LOOK_ALIKES)])
        name, centre = f"{prefix}-{original.local_id}", random.choice([original.author, NORDIC.partner])
        plants.append(replace(random.choice(changes)(original, random), local_id=name, dataset_id=name, author=centre))
    return originals, plants


def recall_and_precision(plants, pairs):
    """`pairs` holds (local id, other local id)."""
    true = {(one.local_id, one.local_id.removeprefix("copy-")) for one in plants if one.local_id.startswith("copy-")}
    return len(true & set(pairs)) / len(true), len(true & set(pairs)) / len(set(pairs))
