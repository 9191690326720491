"""Looks up a record's codes in the local lists. The element picks the list; its codeList address is ignored."""

from collections.abc import Iterator
from functools import lru_cache

from cdi_core.code_lists import LIST_OF_ELEMENT, NEEDED_LISTS, Vocabularies, absent_lists, code_in
from cdi_core.errors import excerpt
from cdi_core.findings import Finding
from cdi_core.reader import ACCESS, EXTENT, MEASURES
from cdi_core.xml import Element, elements, local_name, qualified
from validation import rules

_CODED = elements("descendant::*/@codeListValue/..")
_VERTICAL_DATUMS = elements(f"{EXTENT}/gmd:verticalElement/*/gmd:verticalCRS/*/gml:verticalDatum/*/gml:identifier")


def code_findings(root: Element, vocabularies: Vocabularies) -> Iterator[Finding]:
    if absent := absent_lists(vocabularies):
        names = ", ".join(absent)
        yield rules.NEEDED_LIST(f"No record is valid until these lists are loaded: {names}. Run `cdi vocab load`.")
    unchecked = set()
    for name, code, element in _codes(root):
        if name not in vocabularies:
            unchecked.add(name)
        elif code not in vocabularies[name]:
            yield rules.UNKNOWN_CODE(
                f"'{excerpt(code)}' is not in the {name} list. Correct the code, or load a newer list.",
                element.sourceline,
            )
    if unchecked := unchecked.difference(NEEDED_LISTS):
        names = excerpt(", ".join(sorted(unchecked)), 400)
        yield rules.UNCHECKED_CODE(f"Codes were not checked against lists that are not loaded: {names}.")


def _codes(root: Element) -> Iterator[tuple[str, str, Element]]:
    for element in _CODED(root):
        yield _list_of(str(element.tag)), element.get("codeListValue", "").strip(), element
    for anchor in ACCESS(root):
        yield "L08", code_in(anchor.get(qualified("xlink:href"), "")), anchor
    for measure in MEASURES(root):
        yield "P06", code_in(measure.get("uom", "")), measure
    for datum in _VERTICAL_DATUMS(root):
        yield "L11", code_in("".join(datum.itertext())), datum


@lru_cache(maxsize=256)
def _list_of(tag: str) -> str:
    name = local_name(tag)
    return LIST_OF_ELEMENT.get(name, name)
