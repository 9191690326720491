"""Rules about boxes, tracks and areas. West greater than east is an antimeridian crossing, and no fault."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from cdi_core.findings import Finding, Rule, Severity
from cdi_core.geometry import Area, Box, Position
from cdi_core.reader import BOXES, SHAPES, within
from cdi_core.record import Record
from cdi_core.xml import Element, line_at

BOX_RANGE = Rule("box-range", "A box's longitudes must lie within ±180, and its latitudes within ±90", official=True)
SOUTH_ABOVE_NORTH = Rule("south-above-north", "A box's south must not be greater than its north", official=True)
SWAPPED_CORNERS = Rule("swapped-corners", "A point's box must not be written as longitude, latitude twice over")
POINT_WITH_EXTENT = Rule("point-with-extent", "A record of type point should have one position", Severity.WARNING)
POSITION_COUNT = Rule("position-count", "A track must have at least two positions, and a ring four")
POSITION_RANGE = Rule("position-range", "A position's longitude must lie within ±180, and its latitude within ±90")
LATITUDE_FIRST = Rule("latitude-first", "Positions must be written longitude first")
OUTSIDE_BOX = Rule("outside-box", "A track or area must lie inside the record's boxes, to within 0.02°")
OPEN_RING = Rule("open-ring", "A ring must end where it starts")
SELF_CROSSING = Rule("self-crossing", "An area must not cross itself, and its holes must lie inside it")
ALL = [value for value in list(globals().values()) if isinstance(value, Rule)]

# Boxes are often rounded to two decimals.
_MARGIN = 0.02

type Line = Sequence[Position]


def geometry_findings(root: Element, record: Record) -> Iterator[Finding]:
    box_faults = [fault for number, box in enumerate(record.boxes) for fault in _box(root, record, number, box)]
    yield from box_faults
    if not record.tracks and not record.areas:
        return
    # A box that is itself wrong says nothing of the positions.
    boxes = () if any(fault.is_error for fault in box_faults) else record.boxes
    shapes = SHAPES(root)
    for track, element in zip(record.tracks, within(shapes, "gml:LineString"), strict=True):
        for rule, message in _line("track", track.positions, 2, boxes):
            yield rule(message, line_at(element, "gml:posList"))
    for area, element in zip(record.areas, within(shapes, "gml:Polygon"), strict=True):
        for rule, message in _area(area, boxes):
            yield rule(message, line_at(element, ".//gml:posList"))


def _in_range(longitude: float, latitude: float) -> bool:
    return abs(longitude) <= 180 and abs(latitude) <= 90


def _box(root: Element, record: Record, number: int, box: Box) -> Iterator[Finding]:
    def fault(rule: Rule, problem: str) -> Finding:
        sides = f"west {box.west}, east {box.east}, south {box.south}, north {box.north}"
        return rule(f"The box ({sides}) {problem}", BOXES(root)[number].sourceline)

    is_station = record.geometry_type == "point"
    if is_station and box.west == box.south != box.east == box.north:
        yield fault(SWAPPED_CORNERS, "has east and south swapped. Make east equal west, and south equal north.")
    elif not _in_range(box.west, box.south) or not _in_range(box.east, box.north):
        yield fault(BOX_RANGE, "is out of range. Use decimal degrees: longitudes within ±180, latitudes within ±90.")
    elif box.south > box.north:
        yield fault(SOUTH_ABOVE_NORTH, "has its south above its north. Correct or swap them.")
    elif is_station and (not box.is_point or (number == 1 and box != record.boxes[0])):
        yield fault(
            POINT_WITH_EXTENT,
            "is not one position, although the geometry type is point. "
            "Unless the record is a collection, check whether east and south are swapped.",
        )


def _first_outside(line: Line, boxes: Sequence[Box]) -> Position | None:
    for box in boxes:
        line = [position for position in line if not box.holds(position, _MARGIN)]
    return line[0] if line else None


def _spans(box: Box, longitudes: Sequence[float], latitudes: Sequence[float]) -> bool:
    """A quick yes for the usual case, in which one box holds the whole line."""
    if min(latitudes) < box.south or max(latitudes) > box.north:
        return False
    if not box.crosses_antimeridian:
        return box.west <= min(longitudes) and max(longitudes) <= box.east
    return all(box.west <= longitude <= 180 or -180 <= longitude <= box.east for longitude in longitudes)


def _line(what: str, line: Line, least: int, boxes: Sequence[Box]) -> Iterator[tuple[Rule, str]]:
    if not line:
        return
    if len(line) < least:
        yield POSITION_COUNT, f"The {what} has only {len(line)} of the {least} positions that it needs. Complete it."
    longitudes, latitudes = [position[0] for position in line], [position[1] for position in line]
    if any(_spans(box, longitudes, latitudes) for box in boxes):
        return
    stray = _first_outside(line, boxes) if boxes else None
    if stray and not _first_outside(list(zip(latitudes, longitudes, strict=True)), boxes):
        yield LATITUDE_FIRST, f"The {what} fits its box only with each pair swapped. Write longitude, then latitude."
    elif wild := next((position for position in line if not _in_range(*position)), None):
        remedy = "Write decimal degrees, longitude first."
        yield POSITION_RANGE, f"The {what}'s position {wild[0]} {wild[1]} is out of range. {remedy}"
    elif stray:
        remedy = "Correct the position, or widen the box."
        yield OUTSIDE_BOX, f"The {what}'s position {stray[0]} {stray[1]} lies outside the bounding box. {remedy}"


def _area(area: Area, boxes: Sequence[Box]) -> Iterator[tuple[Rule, str]]:
    rings = [area.exterior, *area.holes]
    faults = [fault for ring in rings for fault in _line("ring", ring, 4, boxes)]
    faults += [
        (OPEN_RING, f"The ring is not closed. Repeat its first position, {ring[0][0]} {ring[0][1]}, at its end.")
        for ring in rings
        if ring and ring[0] != ring[-1]
    ]
    yield from faults
    if faults or not all(rings):
        return
    import shapely

    wraps = not boxes or any(box.crosses_antimeridian or box.width > 359 for box in boxes)
    flat = [_unwrapped(ring, area.exterior[0][0]) for ring in rings] if wraps else rings
    # A ring that no longer closes runs around a pole, where plane geometry cannot judge it.
    if all(ring[0] == ring[-1] for ring in flat) and not (polygon := shapely.Polygon(flat[0], flat[1:])).is_valid:
        reason = shapely.is_valid_reason(polygon).replace("[", " at ").removesuffix("]").lower()
        yield SELF_CROSSING, f"The area is not a simple one ({reason}). List its corners in order around it."


def _unwrapped(ring: Line, near: float) -> list[Position]:
    """With longitudes that run on past ±180. An edge from -180 to 180 goes round the world, and is no jump."""
    turns = round((near - ring[0][0]) / 360)
    flat = [(ring[0][0] + 360 * turns, ring[0][1])]
    for (previous, _), (longitude, latitude) in pairwise(ring):
        if 180 < abs(longitude - previous) < 360:
            turns += 1 if longitude < previous else -1
        flat.append((longitude + 360 * turns, latitude))
    return flat
