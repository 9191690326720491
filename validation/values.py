"""Rules about what a record's values say: its identity, times and depths."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from cdi_core import limits
from cdi_core.errors import excerpt
from cdi_core.findings import Finding, Rule, Severity
from cdi_core.reader import BOXES, CITATION, EXTENT, PERIOD, local_id
from cdi_core.record import URN_PREFIX, Record
from cdi_core.times import earliest, latest
from cdi_core.xml import Element, elements, line_at
from validation import rules

IDENTIFIERS_DIFFER = Rule("identifiers-differ", "The citation's identifier must repeat the fileIdentifier")
END_BEFORE_START = Rule("end-before-start", "The observations must not end before they start")
FUTURE_DATE = Rule("future-date", "The observations must not start or end in the future")
DEPTH_ORDER = Rule("depth-order", "The minimum depth must not be greater than the maximum")
TEMPLATE_ID = Rule("template-id", "The LOCAL_CDI_ID must not be a template's placeholder, such as `new_ID`")
PLACEHOLDER = Rule(
    "placeholder",
    "Names, times, depths and positions should not be placeholders, such as `CRUISE_NAME`, -9999 or 0°N 0°E",
    Severity.WARNING,
)
ALL = [IDENTIFIERS_DIFFER, END_BEFORE_START, FUTURE_DATE, DEPTH_ORDER, TEMPLATE_ID, PLACEHOLDER]

_CITED_IDENTIFIERS = elements(f"{CITATION}/gmd:identifier/*/gmd:code/*")
_START, _END = f"{PERIOD}/gml:beginPosition", f"{PERIOD}/gml:endPosition"
_DEPTHS = f"{EXTENT}/gmd:verticalElement/*"
# A time without a zone may be local time, which runs up to 14 hours ahead.
_ZONE_SLACK = timedelta(hours=14)

_UNFILLED = r"new_[A-Z]+|LOCAL_CDI_ID|.*(?:\$\{|\{\{).*"
_TEMPLATE_ID = re.compile(_UNFILLED)
_PLACEHOLDER = re.compile(
    rf"{_UNFILLED}|[A-Z_]+_(?:NAME|ID|CODE|TITLE|ABSTRACT|DESCRIPTION)|(?i:todo|tbd|x{{3,}}|null|none|nan|\?+)"
)
_FILL_DEPTHS = {-999, -999.9, -999.99, -9999, 9999, -99999, 99999}
_FILL_DAYS = ("0001-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1970-01-01T00:00:00")


def usable_id(identifier: str) -> str | None:
    return identifier if 0 < len(identifier) <= limits.IDENTIFIER_CHARACTERS - len(URN_PREFIX) else None


def value_findings(root: Element, record: Record, now: datetime) -> Iterator[Finding]:
    yield from _identity(root, record)
    yield from _period(root, record, now)
    low, high = (record.depths.minimum, record.depths.maximum) if record.depths else (None, None)
    if low is not None and high is not None and low > high:
        message = f"The minimum depth {low:g} is greater than the maximum {high:g}. Depths are positive downwards."
        yield DEPTH_ORDER(f"{message} Correct or swap them.", line_at(root, f"{_DEPTHS}/gmd:minimumValue/*"))
    for what, value, line in _placeholders(root, record):
        yield PLACEHOLDER(f"The {what} '{excerpt(value)}' looks like a placeholder. Give the real value.", line)


def _identity(root: Element, record: Record) -> Iterator[Finding]:
    own = record.local_id
    if not usable_id(own):
        fault = f"is over {limits.IDENTIFIER_CHARACTERS} characters" if own else "names no record"
        message = f"The fileIdentifier {fault}. Write {URN_PREFIX} and then the LOCAL_CDI_ID."
        yield rules.LOCAL_ID(message, line_at(root, "gmd:fileIdentifier"))
    elif _TEMPLATE_ID.fullmatch(own):
        message = f"The id '{excerpt(own)}' is a template's placeholder. Give the record its own LOCAL_CDI_ID."
        yield TEMPLATE_ID(message, line_at(root, "gmd:fileIdentifier/*"))
    # A citation may have other identifiers too, such as a DOI.
    cited = {local_id(" ".join("".join(code.itertext()).split())): code for code in _CITED_IDENTIFIERS(root)}
    if own and cited and own not in cited:
        other, code = next(iter(cited.items()))
        yield IDENTIFIERS_DIFFER(
            f"The citation's identifier '{excerpt(other)}' is not the fileIdentifier's '{excerpt(own)}'. "
            "Make both the LOCAL_CDI_ID that the data file carries.",
            code.sourceline,
        )
    if record.author.edmo_code is None:
        message = "The author has no EDMO code. Make the contact's organisationName an SDN_EDMOCode with a number."
        yield rules.AUTHOR(message, line_at(root, "gmd:contact"))


def _period(root: Element, record: Record, now: datetime) -> Iterator[Finding]:
    start, end = record.start, record.end
    if start and end and latest(end) < earliest(start):
        yield END_BEFORE_START(f"The end {end} is before the start {start}. Correct one of them.", line_at(root, _END))
    for what, time, path in [("start", start, _START), ("end", end, _END)]:
        if time and earliest(time) > now + _ZONE_SLACK:
            remedy = "Give the time of the observation; for a running series, that of its latest data."
            yield FUTURE_DATE(f"The {what} {time} lies in the future. {remedy}", line_at(root, path))


def _placeholders(root: Element, record: Record) -> Iterator[tuple[str, str, int | None]]:
    def line_of(text: str) -> int | None:
        return next((one for one in root.iter("*") if (one.text or "").strip() == text), root).sourceline

    names = [("title", record.title), ("abstract", record.abstract)]
    for what, activity in [("cruise", record.cruise), ("station", record.station)]:
        if activity:
            names += [(f"{what} name", activity.name), (f"{what} id", activity.id)]
    for what, text in names:
        if len(text) < 100 and _PLACEHOLDER.fullmatch(text):
            yield what, text, line_of(text)
    for what, time, path in [("start", record.start, _START), ("end", record.end, _END)]:
        if time and time.startswith(_FILL_DAYS):
            yield what, time, line_at(root, path)
    if depths := record.depths:
        for depth in _FILL_DEPTHS.intersection([depths.minimum, depths.maximum, depths.water_depth]):
            yield "depth", f"{depth:g}", line_at(root, _DEPTHS)
    if any(box.west == box.east == box.south == box.north == 0 for box in record.boxes):
        yield "position", "0°N 0°E", BOXES(root)[0].sourceline
