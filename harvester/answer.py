"""A CSW's answer, parsed without the bulk of its records.

Each record is parsed once more when it is checked, so parsing it here too would be a quarter of a harvest's work.
Leaving its bytes alone also keeps them as they came, and keeps a malformed record from spoiling its page.
"""

import re
import secrets
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple, Self

from lxml import etree

from cdi_core.xml import Element, NotXmlError, parse

_OTHER_ENCODING = re.compile(rb"<\?xml[^>]*encoding\s*=\s*.(?!utf-8)", re.IGNORECASE)
_AFTER_IDENTIFIER = re.compile(rb"</(?:[\w.-]+:)?fileIdentifier>")
_RECORD_END = b"_Metadata>"
_TARGET = f"bulk-{secrets.token_hex(8)}".encode()
_MARK = re.compile(rb"<\?%b (\d+)\?>" % _TARGET)


class Answer(NamedTuple):
    root: Element
    bulks: list[bytes]  # of each record, what lies between its identifier and its end tag

    @classmethod
    def parsed(cls, content: bytes) -> Self:
        # Some servers put blank lines before the XML declaration.
        content = content.lstrip()
        bulks: list[bytes] = []
        if not _OTHER_ENCODING.match(content):
            # A tag inside a comment or CDATA is none. It shows as a fault, or as a mark that is only text.
            with suppress(NotXmlError):
                root = parse(b"".join(_abridged(content, bulks)), huge=True)
                if sum(getattr(mark, "target", "") == _TARGET.decode() for mark in root.iter(etree.PI)) == len(bulks):
                    return cls(root, bulks)
        return cls(parse(content, huge=True), [])

    def xml(self, record: Element) -> bytes:
        """The whole record, with the namespace declarations that are in force at its place."""
        abridged = etree.tostring(record, encoding="UTF-8", with_tail=False)
        return _MARK.sub(lambda mark: self.bulks[int(mark[1])], abridged)


def _abridged(content: bytes, bulks: list[bytes]) -> Iterator[bytes]:
    position = 0
    while (head := _AFTER_IDENTIFIER.search(content, position)) and (end := content.find(_RECORD_END, head.end())) > 0:
        # A second identifier means that an end tag was missed, or that records are nested.
        if (end_tag := content.rfind(b"</", head.end(), end)) < 0 or content.find(
            b"fileIdentifier>", head.end(), end
        ) > 0:
            break
        yield content[position : head.end()] + b"<?%b %d?>" % (_TARGET, len(bulks))
        bulks.append(content[head.end() : end_tag])
        yield content[end_tag:end]
        position = end
    yield content[position:]
