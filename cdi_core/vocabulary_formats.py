"""Reads vocabularies as the NERC server and SeaDataNet publish them, or as a table."""

import re
from collections import defaultdict
from itertools import accumulate
from typing import NamedTuple

from lxml import etree

from cdi_core import limits
from cdi_core.code_lists import LIST_OF_ELEMENT, Meaning
from cdi_core.errors import CdiError, excerpt
from cdi_core.vocabulary_csv import read_csv
from cdi_core.xml import Element, NotXmlError, local_name, parse

_SKOS = "http://www.w3.org/2004/02/skos/core#"
_OWL = "http://www.w3.org/2002/07/owl#"
# The last is from the server's first version.
_CODE_PROPERTIES = f"{_SKOS}notation", "http://purl.org/dc/terms/identifier", f"{_SKOS}externalID"
_TERM = re.compile(r"SDN:(\w{1,20}):(\d*):(\S{1,200})")
_TURTLE = re.compile(rb"@?prefix\s|@?base\s|<https?://", re.IGNORECASE)
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?')
_BRACKET = re.compile(rb"[][{}()]")
_AGAIN = "Download it again."


class CodeList(NamedTuple):
    terms: dict[str, Meaning]
    version: str | None = None


def read_lists(content: bytes, name: str) -> dict[str, CodeList]:
    start = content[:1000].removeprefix(b"\xef\xbb\xbf").lstrip()
    if start.startswith((b"{", b"[")):
        return _skos(content, "application/ld+json", name)
    if _TURTLE.match(start):
        return _skos(content, "text/turtle", name)
    if not start.replace(b"\0", b"").lstrip(b"\xff\xfe").startswith(b"<"):
        return {vocabulary: CodeList(terms) for vocabulary, terms in read_csv(content, name).items()}
    try:
        root = parse(content)
    except NotXmlError as error:
        raise CdiError(f"{name} cannot be read: {error.cause}. {_AGAIN}") from error
    if local_name(root.tag) == "RDF":
        return _skos(etree.tostring(root, encoding="UTF-8"), "application/rdf+xml", name)
    return _catalogue(root, name)


def _catalogue(root: Element, name: str) -> dict[str, CodeList]:
    """A gmx:CT_CodelistCatalogue, in either GML namespace."""
    version = "".join(root.findtext("{*}versionDate/*", "").split()) or None
    lists = {}
    for dictionary in root.iterfind("{*}codelistItem/*"):
        element = next((value for key, value in dictionary.items() if local_name(key) == "id"), "")
        terms = {
            code: Meaning(" ".join(definition.findtext("{*}name", "").split()))
            for definition in dictionary.iterfind("{*}codeEntry/*")
            if (code := definition.findtext("{*}identifier", "").strip())
        }
        if element and terms:
            lists[LIST_OF_ELEMENT.get(element, element)] = CodeList(terms, version)
    if not lists:
        raise CdiError(
            f"{name} holds no code list: its root is {excerpt(local_name(root.tag))}. Check that it is the right file."
        )
    return lists


def _skos(content: bytes, media_type: str, name: str) -> dict[str, CodeList]:
    nodes = _nodes(content.removeprefix(b"\xef\xbb\xbf"), media_type, name)
    terms: dict[str, dict[str, Meaning]] = defaultdict(dict)
    list_of, versions = {}, {}
    for subject, node in nodes.items():
        if term := next(
            filter(None, (_TERM.fullmatch(value) for key in _CODE_PROPERTIES for value in node[key])), None
        ):
            label = " ".join(next(iter(node[f"{_SKOS}prefLabel"]), "").split())
            terms[term[1]][term[3]] = Meaning(label, "true" in node[f"{_OWL}deprecated"])
            list_of[subject] = term[1]
            # That first version had no collection node, and put the list's version in each term.
            if term[2]:
                versions[term[1]] = term[2]
    for node in nodes.values():
        if members := node[f"{_SKOS}member"]:
            # Turtle that is cut between two statements is still Turtle.
            if absent := sum(member not in list_of for member in members):
                raise CdiError(f"{name} lacks {absent:,} of its list's {len(members):,} terms. {_AGAIN}")
            versions[list_of[members[0]]] = next(iter(node[f"{_OWL}versionInfo"]), "")
    if not versions:
        raise CdiError(f"{name} holds no whole list. Download it from .../collection/LIST/current/.")
    return {vocabulary: CodeList(terms[vocabulary], version or None) for vocabulary, version in versions.items()}


def _nodes(content: bytes, media_type: str, name: str) -> dict[str, dict[str, list[str]]]:
    """Values by subject and property, English ones first. Oxigraph fetches no remote context."""
    import pyoxigraph

    # Deep nesting overflows Oxigraph's stack, which ends the process.
    brackets = _BRACKET.findall(_STRING.sub(b"", content)) if media_type != "application/rdf+xml" else []
    if max(accumulate(1 if bracket in b"[{(" else -1 for bracket in brackets), default=0) > limits.VOCABULARY_DEPTH:
        raise CdiError(
            f"{name} is nested over {limits.VOCABULARY_DEPTH} deep, which no list is. Check that it is the right file."
        )
    nodes: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    try:
        for quad in pyoxigraph.parse(content, pyoxigraph.RdfFormat.from_media_type(media_type), lenient=True):
            values = nodes[getattr(quad.subject, "value", "")][quad.predicate.value]
            is_english = getattr(quad.object, "language", None) == "en"
            values.insert(0 if is_english else len(values), getattr(quad.object, "value", "").replace("\0", ""))
    except SyntaxError as error:
        raise CdiError(f"{name} cannot be read as {media_type}: {excerpt(str(error), 160)}. {_AGAIN}") from error
    return nodes
