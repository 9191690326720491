"""What a record says, apart from how it is written."""

import hashlib

from lxml import etree

from cdi_core.xml import NotXmlError, parse, qualified

_DATE_STAMP = qualified("gmd:dateStamp")
_TYPE = qualified("xsi:type")
_SCHEMA_HINTS = {qualified("xsi:schemaLocation"), qualified("xsi:noNamespaceSchemaLocation")}


def content_hash(xml: bytes) -> bytes:
    """Equal for records that differ only in formatting, schemaLocation or dateStamp.

    Formatting is encoding, white space, comments, processing instructions, prefixes and attribute order.
    C14N keeps too much of that, and takes longer.
    """
    try:
        root = parse(xml)
    except NotXmlError:
        return hashlib.sha256(xml).digest()
    etree.strip_tags(root, etree.Comment, etree.ProcessingInstruction)
    for stamp in root.findall(_DATE_STAMP):
        del stamp[:]
    # XML cannot hold these control characters, so no text can pass for structure.
    parts = []
    for element in root.iter("*"):
        parts.append(f"\x01{element.tag!s}\x02{len(element)}\x02{_folded(element.text)}\x02{_folded(element.tail)}")
        for name, value in sorted(element.items()):
            if name == _TYPE:
                prefix, _, local = value.strip().rpartition(":")
                parts.append(f"\x03{element.nsmap.get(prefix or None)}\x02{local}")
            elif name not in _SCHEMA_HINTS:
                parts.append(f"\x04{name}\x02{value}")
    return hashlib.sha256("".join(parts).encode()).digest()


def _folded(text: str | None) -> str:
    return " ".join(text.split()) if text else ""
