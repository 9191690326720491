"""CSW 2.0.2 requests and answers."""

import io
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from lxml import etree
from lxml.builder import ElementMaker

from cdi_core import limits
from cdi_core.errors import excerpt
from cdi_core.raw import RawRecord
from cdi_core.xml import NAMESPACES, Element, local_name, texts
from harvester.answer import Answer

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
_IDENTIFIER = texts("gmd:fileIdentifier/*")
_HEAD_BYTES = 16_384

RECORDS_ANSWER = "GetRecordsResponse"
BY_ID_ANSWER = "GetRecordByIdResponse"


class Page(NamedTuple):
    matched: int | None
    records: list[RawRecord]


def get_records(since: date | None, start: int, size: int) -> bytes:
    query = CSW.Query(CSW.ElementSetName("full"), typeNames="gmd:MD_Metadata")
    if since:
        # A bare date: several servers compare as text, and a time would lose that day's records.
        revised = OGC.PropertyIsGreaterThanOrEqualTo(
            OGC.PropertyName("apiso:RevisionDate"), OGC.Literal(since.isoformat())
        )
        query.append(CSW.Constraint(OGC.Filter(revised), version="1.1.0"))
    query.append(OGC.SortBy(OGC.SortProperty(OGC.PropertyName("apiso:Identifier"), OGC.SortOrder("ASC"))))
    paging = {"resultType": "results", "startPosition": str(start), "maxRecords": str(size)}
    return _serialised(CSW.GetRecords(query, _COMMON | paging))


def get_records_by_id(identifiers: Iterable[str]) -> bytes:
    return _serialised(CSW.GetRecordById(*map(CSW.Id, identifiers), CSW.ElementSetName("full"), _COMMON))


def _serialised(element: Element) -> bytes:
    return etree.tostring(element, xml_declaration=True, encoding="UTF-8")


def exception_text(root: Element) -> str | None:
    """What an ExceptionReport says. It comes under any HTTP status, and in several namespaces."""
    if not local_name(root.tag).endswith("ExceptionReport"):
        return None
    codes = [element.get("exceptionCode", "") for element in root.iter("{*}Exception")]
    return excerpt(" ".join([*codes, *root.itertext()]), 300) or "no reason given"


def is_answer(content: bytes) -> bool:
    """Whether a file is a saved CSW answer, judged by its root alone."""
    events = etree.iterparse(
        io.BytesIO(content[:_HEAD_BYTES].lstrip()), ["start"], resolve_entities=False, chunk_size=1024
    )  # type: ignore[call-overload]
    try:
        _, root = next(events)
    except etree.XMLSyntaxError, StopIteration:
        return False
    return local_name(root.tag) in {RECORDS_ANSWER, BY_ID_ANSWER}


def read_page(answer: Answer) -> Page:
    """Takes any element for a record, and leaves the judging to validation."""
    root = answer.root
    results = root if local_name(root.tag) == BY_ID_ANSWER else root.find("{*}SearchResults")
    if results is None:
        return Page(None, [])
    matched = results.get("numberOfRecordsMatched", "").strip()
    records = [_cut_out(answer, element) for element in results.iterchildren("*")]
    return Page(int(matched) if matched.isdecimal() and len(matched) < 18 else None, records)


def _cut_out(answer: Answer, element: Element) -> RawRecord:
    written = _IDENTIFIER(element)[0]
    identifier = written if 0 < len(written) <= limits.IDENTIFIER_CHARACTERS else None
    name = identifier or excerpt(written) or "a record without an identifier"
    return RawRecord.of(name, answer.xml(element), identifier)
