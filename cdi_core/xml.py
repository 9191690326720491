"""The namespaces of a CDI, and the one safe way to parse XML."""

import re
from collections.abc import Callable
from functools import cache

from lxml import etree

from cdi_core.errors import excerpt

type Element = etree._Element

NAMESPACES = {
    "gmd": "http://www.isotc211.org/2005/gmd",
    "gco": "http://www.isotc211.org/2005/gco",
    "gmx": "http://www.isotc211.org/2005/gmx",
    "gts": "http://www.isotc211.org/2005/gts",
    "gmi": "http://www.isotc211.org/2005/gmi",
    "gml": "http://www.opengis.net/gml",
    "sdn": "http://www.seadatanet.org",
    "xlink": "http://www.w3.org/1999/xlink",
    "xsi": "http://www.w3.org/2001/XMLSchema-instance",
}

_HTML = re.compile(rb"<!doctype\s+html|<html[\s>]", re.IGNORECASE)
_WEB_PAGE = "it is an HTML page, not XML", "Use the XML itself, not a page about it."
_DOCTYPE = "it has a DOCTYPE or entity definitions, which are never expanded", "Remove the DOCTYPE."


class NotXmlError(Exception):
    def __init__(self, cause: str, remedy: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.cause, self.remedy, self.line = cause, remedy, line


def parse(content: bytes, *, huge: bool = False, indented: bool = True) -> Element:
    """Parses without entities, DTDs or the network.

    `huge` lifts libxml2's 10 MB limit on one text. A tree that is not `indented` is quicker to build and to walk.
    """
    if not content or content.isspace():
        raise NotXmlError("it is empty", "Export it again.")
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, huge_tree=huge, collect_ids=False, remove_blank_text=not indented
    )
    try:
        root = etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        raise _explain(content, error) from error
    if local_name(root.tag).lower() == "html":
        raise NotXmlError(*_WEB_PAGE)
    if root.getroottree().docinfo.doctype:
        raise NotXmlError(*_DOCTYPE)
    return root


def _explain(content: bytes, error: etree.XMLSyntaxError) -> NotXmlError:
    if _HTML.search(content, 0, 1024):
        return NotXmlError(*_WEB_PAGE)
    if b"<!ENTITY" in content:
        return NotXmlError(*_DOCTYPE)
    if error.code == etree.ErrorTypes.ERR_INVALID_ENCODING:
        return NotXmlError(
            "its bytes do not fit its encoding (UTF-8, unless the first line names another)",
            'Save it as UTF-8, or name the encoding: <?xml version="1.0" encoding="ISO-8859-1"?>.',
            error.lineno,
        )
    if content[:1].isspace() and content.lstrip().startswith(b"<?xml "):
        return NotXmlError("it has blank space before its <?xml line", "Delete that space.", 1)
    cause = f"it is not well-formed XML ({excerpt(error.msg, 160)})"
    return NotXmlError(cause, "Mend it there, or export it again.", error.lineno)


@cache
def qualified(name: str) -> str:
    """`gmd:title` as lxml spells it."""
    prefix, colon, local = name.partition(":")
    return f"{{{NAMESPACES[prefix]}}}{local}" if colon else name


def local_name(tag: object) -> str:
    return str(tag).rpartition("}")[2]


def elements(path: str) -> Callable[[Element], list[Element]]:
    return etree.XPath(path, namespaces=NAMESPACES, regexp=False)


def text(path: str) -> Callable[[Element], str]:
    """The text of the first match, as written; empty where there is none."""
    return etree.XPath(f"string({path})", namespaces=NAMESPACES, regexp=False, smart_strings=False)


def texts(*paths: str) -> Callable[[Element], list[str]]:
    """The text at each path, with white space folded. One call for all, since a call costs more than a path."""
    joined = text("concat(" + ", '\n', ".join(f"normalize-space({path})" for path in paths) + ", '')")
    return lambda element: joined(element).split("\n")


_cached_elements = cache(elements)


def line_at(element: Element, path: str) -> int | None:
    """The line of the first match, or else of `element`."""
    return next(iter(_cached_elements(path)(element)), element).sourceline
