"""From a CDI's XML to its fields."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from cdi_core import limits
from cdi_core.code_lists import code_in
from cdi_core.errors import excerpt
from cdi_core.geometry import Area, Box, Track
from cdi_core.record import (
    HORIZONTAL,
    URN_PREFIX,
    Activity,
    Depths,
    Format,
    Link,
    Organisation,
    QualityReport,
    Record,
    Resolution,
    Term,
)
from cdi_core.values import Fault, Values
from cdi_core.xml import Element, elements, local_name, qualified, text, texts

# Wildcards stand for wrapper elements, and let in both kinds of identification element.
ID = "gmd:identificationInfo/*"
CITATION = f"{ID}/gmd:citation/*"
EXTENT = f"{ID}/gmd:extent/*"
PERIOD = f"{EXTENT}/gmd:temporalElement/*/gmd:extent/gml:TimePeriod"
DISTRIBUTION = "gmd:distributionInfo/*"
CODE = "*/@codeListValue"

_IDENTIFIER = texts("gmd:fileIdentifier/*")
_HEAD = texts(
    "gmd:dateStamp/*",
    f"{CITATION}/gmd:title/*",
    f"{CITATION}/gmd:alternateTitle/*",
    f"{CITATION}/gmd:date/*[gmd:dateType/{CODE} = 'revision']/gmd:date/*",
    f"gmd:spatialRepresentationInfo/*/gmd:geometricObjects/*/gmd:geometricObjectType/{CODE}",
    f"{PERIOD}/gml:beginPosition",
    f"{PERIOD}/gml:endPosition",
)
_ABSTRACT = text(f"{ID}/gmd:abstract/*")
_LINEAGE = text("gmd:dataQualityInfo/*/gmd:lineage/*/gmd:statement/*")
_SCHEMAS = texts("@xsi:schemaLocation", "/processing-instruction('xml-model')")
_PROFILE = re.compile(r"CDI_ISO19139_(\d{1,3}(?:\.\d{1,3}){0,2})")

_AUTHORS = elements("gmd:contact/*")
_ORIGINATORS = elements(f"{CITATION}/gmd:citedResponsibleParty/*[gmd:role/{CODE} = 'originator']")
_CUSTODIANS = elements(f"{ID}/gmd:pointOfContact/*[gmd:role/{CODE} = 'custodian']")
_DISTRIBUTORS = elements(f"{DISTRIBUTION}/gmd:distributor/*/gmd:distributorContact/*")
_CONTACT = "gmd:contactInfo/*"
_ADDRESS = f"{_CONTACT}/gmd:address/*"
_PARTY = texts(
    "gmd:organisationName/sdn:SDN_EDMOCode/@codeListValue",
    f"{_ADDRESS}/gmd:country/{CODE}",
    f"{_ADDRESS}/gmd:country/*",
    "gmd:organisationName/*",
    f"{_ADDRESS}/gmd:electronicMailAddress/*",
    f"{_CONTACT}/gmd:phone/*/gmd:voice/*",
    f"{_CONTACT}/gmd:phone/*/gmd:facsimile/*",
    f"{_ADDRESS}/gmd:deliveryPoint/*",
    f"{_ADDRESS}/gmd:city/*",
    f"{_ADDRESS}/gmd:postalCode/*",
    f"{_CONTACT}/gmd:onlineResource/*/gmd:linkage/*",
)

_KEYWORDS = elements(f"{ID}/gmd:descriptiveKeywords/*/gmd:keyword/sdn:*")
_REFERENCES = elements(f"{ID}/gmd:aggregationInfo/*/gmd:aggregateDataSetIdentifier/*/gmd:code/sdn:*")
_DATUMS = elements("gmd:referenceSystemInfo/*/gmd:referenceSystemIdentifier/*/gmd:code/sdn:*")
ACCESS = elements(f"{ID}/gmd:resourceConstraints/*/gmd:otherConstraints/gmx:Anchor[contains(@xlink:href, 'SDN:L08')]")
_AGGREGATES = elements(f"{ID}/gmd:aggregationInfo/*/gmd:aggregateDataSetName/*")
_AGGREGATE = texts(f"../../gmd:initiativeType/{CODE}", "gmd:title/*", "gmd:alternateTitle/*", "gmd:date/*/gmd:date/*")

BOXES = elements(f"{EXTENT}/gmd:geographicElement/gmd:EX_GeographicBoundingBox")
_BOX = texts(
    "gmd:westBoundLongitude/*",
    "gmd:eastBoundLongitude/*",
    "gmd:southBoundLatitude/*",
    "gmd:northBoundLatitude/*",
)
SHAPES = elements(f"{EXTENT}/gmd:geographicElement/*/gmd:polygon/*")
_SHAPE = texts("gml:name", "gml:description")
_RINGS = elements("gml:exterior/* | gml:interior/*")
_VERTICALS = elements(f"{EXTENT}/gmd:verticalElement/*")
_VERTICAL = texts(
    "gmd:minimumValue/*",
    "gmd:maximumValue/*",
    "gmd:verticalCRS/*/gml:verticalDatum/*/gml:identifier",
    "gmd:verticalCRS/*/gml:verticalDatum/*/gml:name",
    "gmd:verticalCRS/*/gml:verticalCS/*/gml:axis/*/gml:maximumValue",
)
MEASURES = elements(
    "gmd:spatialRepresentationInfo/*/gmd:axisDimensionProperties/*/gmd:resolution/*"
    f" | {ID}/gmd:spatialResolution/*/gmd:distance/*"
)
_MEASURE = texts(f"../../gmd:dimensionName/{CODE}", ".", "@uom")

_FORMATS = elements(f"{DISTRIBUTION}/gmd:distributionFormat/*")
_FORMAT = texts(f"gmd:name/{CODE}", "gmd:name/*", "gmd:version/*")
_LINKS = elements(f"{DISTRIBUTION}/gmd:transferOptions/*/gmd:onLine/*")
_LINK = texts(
    "gmd:linkage/*", "gmd:description/*", "gmd:protocol/*", f"gmd:function/{CODE}", "../../gmd:transferSize/*"
)
_REPORTS = elements("gmd:dataQualityInfo/*/gmd:report/*/gmd:result/gmd:DQ_ConformanceResult")
_REPORT = texts(
    "gmd:specification/*/gmd:title/*",
    "gmd:specification/*/gmd:date/*/gmd:date/*",
    "gmd:explanation/*",
    "gmd:pass/*",
)
_EDMO_DIGITS = len(str(limits.EDMO_CODE))
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


class Reading(NamedTuple):
    record: Record
    faults: list[Fault]


def file_identifier(root: Element) -> str:
    return _IDENTIFIER(root)[0]


def local_id(identifier: str) -> str:
    # The official rule asks only for the first part of the prefix.
    return identifier.removeprefix(URN_PREFIX if identifier.startswith(URN_PREFIX) else "urn:SDN:CDI:").strip()


def read(root: Element) -> Reading:
    """Reads what is there, also from a record that breaks the schema. An unreadable value is a fault."""
    values = Values()
    stamp, title, dataset_id, revised, geometry_type, start, end = _HEAD(root)
    terms = _terms_by_element([*_KEYWORDS(root), *_REFERENCES(root), *_DATUMS(root)])
    activities = _activities(root, values)
    shapes = SHAPES(root)
    profile = _PROFILE.search(" ".join(_SCHEMAS(root)))
    record = Record(
        local_id=local_id(file_identifier(root)),
        author=_first(map(_organisation, _AUTHORS(root))) or Organisation(None),
        profile=profile[1] if profile else None,
        metadata_date=values.time(stamp, "metadata date", root),
        title=title,
        dataset_id=dataset_id,
        revision_date=values.time(revised, "revision date", root),
        abstract=_ABSTRACT(root).strip(),
        originators=tuple(map(_organisation, _ORIGINATORS(root))),
        custodian=_first(map(_organisation, _CUSTODIANS(root))),
        distributor=_first(map(_organisation, _DISTRIBUTORS(root))),
        parameters=tuple(terms["SDN_ParameterDiscoveryCode"]),
        instruments=tuple(terms["SDN_DeviceCategoryCode"]),
        device_models=tuple(terms["SDN_SeaVoxDeviceCatalogueCode"]),
        platform_class=_first(terms["SDN_PlatformCategoryCode"]),
        projects=tuple(terms["SDN_EDMERPCode"]),
        access=tuple(Term(code_in(a.get(qualified("xlink:href"), "")), _label(a)) for a in ACCESS(root)),
        cruise=activities.get("campaign"),
        station=activities.get("operation"),
        cruise_reports=tuple(terms["SDN_CSRCode"]),
        edmed_entries=tuple(terms["SDN_EDMEDCode"]),
        geometry_type=geometry_type,
        horizontal_datum=_first(terms["SDN_CRSCode"]),
        boxes=tuple(box for element in BOXES(root) if (box := _box(element, values))),
        tracks=tuple(_track(line, values) for line in within(shapes, "gml:LineString")),
        areas=tuple(_area(polygon, values) for polygon in within(shapes, "gml:Polygon")),
        start=values.time(start, "start time", root),
        end=values.time(end, "end time", root),
        depths=_first(_depths(element, values) for element in _VERTICALS(root)),
        resolutions=tuple(found for element in MEASURES(root) if (found := _resolution(element, values))),
        formats=tuple(Format(Term(code, name), version) for code, name, version in map(_FORMAT, _FORMATS(root))),
        links=tuple(_link(element, values) for element in _LINKS(root)),
        quality_reports=tuple(_report(element, values) for element in _REPORTS(root)),
        lineage=_LINEAGE(root).strip(),
    )
    return Reading(record, values.faults)


def _first[T](items: Iterable[T]) -> T | None:
    return next(iter(items), None)


def within(shapes: list[Element], name: str) -> Iterable[Element]:
    return (element for shape in shapes for element in shape.iter(qualified(name)))


def _label(element: Element) -> str:
    # A comment may split the text.
    return " ".join(("".join(element.itertext()) if len(element) else element.text or "").split())


def _term(element: Element) -> Term:
    return Term(element.get("codeListValue", "").strip(), _label(element))


def _terms_by_element(coded: list[Element]) -> dict[str, list[Term]]:
    terms = defaultdict(list)
    for element in coded:
        terms[local_name(element.tag)].append(_term(element))
    return terms


def _organisation(party: Element) -> Organisation:
    code, country_code, country_name, name, email, phone, fax, street, city, postal_code, website = _PARTY(party)
    edmo_code = int(code) if code.isdecimal() and len(code) <= _EDMO_DIGITS else None
    country = Term(country_code, country_name) if country_code or country_name else None
    return Organisation(edmo_code, name, email, phone, fax, street, city, postal_code, country, website)


def _activities(root: Element, values: Values) -> dict[str, Activity]:
    found: dict[str, Activity] = {}
    for citation in _AGGREGATES(root):
        initiative, name, identifier, date = _AGGREGATE(citation)
        found.setdefault(initiative, Activity(name, identifier, values.time(date, "date", citation)))
    return found


def _box(element: Element, values: Values) -> Box | None:
    sides = _BOX(element)
    if not all(sides):
        values.fault(element, "The bounding box lacks a side. Give west, east, south and north.")
    numbers = [values.number(side, "box coordinate", element) for side in sides]
    known = [number for number in numbers if number is not None]
    return Box(*known) if len(known) == len(sides) else None


def _track(line: Element, values: Values) -> Track:
    return Track(values.positions(line), *_SHAPE(line))


def _area(polygon: Element, values: Values) -> Area:
    exterior, *holes = [values.positions(ring) for ring in _RINGS(polygon)] or [()]
    return Area(exterior, tuple(holes), *_SHAPE(polygon))


def _depths(element: Element, values: Values) -> Depths:
    minimum, maximum, datum, datum_name, water_depth = _VERTICAL(element)
    return Depths(
        values.number(minimum, "minimum depth", element),
        values.number(maximum, "maximum depth", element),
        Term(code_in(datum), datum_name) if datum else None,
        values.number(water_depth, "water depth", element),
    )


def _resolution(element: Element, values: Values) -> Resolution | None:
    dimension, written, unit = _MEASURE(element)
    value = values.number(written, f"{excerpt(dimension) or HORIZONTAL} resolution", element)
    return None if value is None else Resolution(dimension or HORIZONTAL, value, code_in(unit))


def _link(element: Element, values: Values) -> Link:
    url, reference, protocol, method, size = _LINK(element)
    return Link(url, reference, protocol, method, values.number(size, "transfer size", element))


def _report(element: Element, values: Values) -> QualityReport:
    name, date, comment, passed = _REPORT(element)
    return QualityReport(name, values.time(date, "report date", element), comment, _BOOLEANS.get(passed))
