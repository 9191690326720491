"""CSW 2.0.2 requests, as XML for POST and as parameters for GET."""

from collections.abc import Sequence
from datetime import date
from typing import Literal, NamedTuple

from lxml import etree
from lxml.builder import ElementMaker
from msgspec import Struct

from cdi_core.xml import NAMESPACES, Element

_PREFIXES = {
    "csw": "http://www.opengis.net/cat/csw/2.0.2",
    "ogc": "http://www.opengis.net/ogc",
    # pycsw wants exactly this prefix, and deegree wants it bound.
    "apiso": "http://www.opengis.net/cat/csw/apiso/1.0",
    "gmd": NAMESPACES["gmd"],
}
CSW = ElementMaker(namespace=_PREFIXES["csw"], nsmap=_PREFIXES)
OGC = ElementMaker(namespace=_PREFIXES["ogc"], nsmap=_PREFIXES)
_COMMON = {"service": "CSW", "version": "2.0.2", "outputSchema": NAMESPACES["gmd"]}
_IDENTIFIER = "apiso:Identifier"
_COMPARISONS = {">=": "PropertyIsGreaterThanOrEqualTo", "<": "PropertyIsLessThan"}

type Detail = Literal["full", "summary", "brief"]


class Slice(Struct, frozen=True):
    """A part of the catalogue. A pattern is an identifier, or a prefix with % after it."""

    since: date | None = None
    before: date | None = None
    like: str | None = None
    unlike: tuple[str, ...] = ()


class Dialect(Struct, frozen=True):
    """How a server wants to be asked."""

    post: bool = True
    cql: bool = False  # for GET, instead of a Filter
    sorts: bool = True
    revision_date: str = "apiso:RevisionDate"


class Request(NamedTuple):
    answer: str  # the name of the answer's root
    body: bytes | None
    parameters: dict[str, str]


def get_records(
    dialect: Dialect, part: Slice, start: int, size: int, detail: Detail, *, descending: bool = False
) -> Request:
    """A `size` of 0 asks only for the count."""
    paging = {"resultType": "results" if size else "hits", "startPosition": str(start), "maxRecords": str(size or 1)}
    conditions, sorted_ = _conditions(dialect, part), dialect.sorts and size
    if dialect.post:
        query = CSW.Query(CSW.ElementSetName(detail), typeNames="gmd:MD_Metadata")
        if conditions:
            query.append(CSW.Constraint(_filter(conditions), version="1.1.0"))
        if sorted_:
            order = OGC.SortOrder("DESC" if descending else "ASC")
            query.append(OGC.SortBy(OGC.SortProperty(OGC.PropertyName(_IDENTIFIER), order)))
        return _posted("GetRecordsResponse", CSW.GetRecords(query, _COMMON | paging))
    parameters = {"request": "GetRecords", "typeNames": "gmd:MD_Metadata", "elementSetName": detail}
    parameters["namespace"] = ",".join(f"xmlns({prefix}={_PREFIXES[prefix]})" for prefix in ("gmd", "apiso"))
    if conditions:
        cql = " and ".join(_as_cql(*condition) for condition in conditions)
        parameters["constraint"] = cql if dialect.cql else etree.tostring(_filter(conditions), encoding="unicode")
        parameters |= {
            "constraintLanguage": "CQL_TEXT" if dialect.cql else "FILTER",
            "constraint_language_version": "1.1.0",
        }
    if sorted_:
        parameters["sortBy"] = f"{_IDENTIFIER}:{'D' if descending else 'A'}"
    return Request("GetRecordsResponse", None, _COMMON | parameters | paging)


def get_records_by_id(dialect: Dialect, identifiers: Sequence[str], detail: Detail) -> Request:
    if dialect.post:
        request = CSW.GetRecordById(*map(CSW.Id, identifiers), CSW.ElementSetName(detail), _COMMON)
        return _posted("GetRecordByIdResponse", request)
    parameters = {"request": "GetRecordById", "id": ",".join(identifiers), "elementSetName": detail}
    return Request("GetRecordByIdResponse", None, _COMMON | parameters)


def _posted(answer: str, element: Element) -> Request:
    return Request(answer, etree.tostring(element, xml_declaration=True, encoding="UTF-8"), {})


def _conditions(dialect: Dialect, part: Slice) -> list[tuple[str, str, str]]:
    # Bare dates: several servers compare as text, and a time would lose that day's records.
    days = [
        (dialect.revision_date, sign, day.isoformat()) for sign, day in [(">=", part.since), ("<", part.before)] if day
    ]
    like = [(_IDENTIFIER, "like", part.like)] if part.like else []
    return [*days, *like, *((_IDENTIFIER, "not like", pattern) for pattern in part.unlike)]


def _filter(conditions: list[tuple[str, str, str]]) -> Element:
    tests = [_as_filter(*condition) for condition in conditions]
    return OGC.Filter(OGC.And(*tests) if tests[1:] else tests[0])


def _as_filter(name: str, operator: str, value: str) -> Element:
    operands = OGC.PropertyName(name), OGC.Literal(value)
    if operator in _COMPARISONS:
        return OGC(_COMPARISONS[operator], *operands)
    like = OGC.PropertyIsLike(*operands, wildCard="%", singleChar="?", escapeChar="\\")
    return like if operator == "like" else OGC.Not(like)


def _as_cql(name: str, operator: str, value: str) -> str:
    return f"{name} {operator} '{value.replace("'", "''")}'"
