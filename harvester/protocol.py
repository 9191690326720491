"""Reads CSW 2.0.2 answers."""

import io
import re
from typing import NamedTuple

from lxml import etree
from msgspec.structs import replace

from cdi_core import limits
from cdi_core.errors import excerpt
from cdi_core.raw import RawRecord
from cdi_core.xml import Element, local_name, texts
from harvester.answer import Answer

_IDENTIFIER = texts("gmd:fileIdentifier/* | *[local-name() = 'identifier']")
_STAMP = re.compile(rb"dateStamp>\s*<[^>]*>\s*([\w:.+-]{1,40})")
_HEAD_BYTES = 16_384

NAMELESS = "a record without an identifier"
RECORDS_ANSWER = "GetRecordsResponse"
BY_ID_ANSWER = "GetRecordByIdResponse"


class Page(NamedTuple):
    matched: int | None
    records: list[RawRecord]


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
    name = identifier or excerpt(written) or NAMELESS
    stamp = _STAMP.search(xml := answer.xml(element))
    return replace(RawRecord.of(name, xml, identifier), stamp=stamp[1].decode() if stamp else None)
