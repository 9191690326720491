"""Elements with nothing in them."""

from collections.abc import Iterator

from lxml import etree

from cdi_core.findings import Finding, Rule
from cdi_core.xml import Element, local_name, qualified

EMPTY = Rule("empty-element", "An element must have content, a gco:nilReason or an xlink:href", official=True)
BLANK = Rule("blank-element", "An element must hold more than white space", official=True, since=12)
ALL = [EMPTY, BLANK]

_EXCUSES = qualified("gco:nilReason"), qualified("xlink:href")


def empty_elements(root: Element) -> list[Element]:
    # Twice as quick as the same question in XPath.
    found = [leaf for leaf in root.iter("*") if not len(leaf) and (not (text := leaf.text) or text.isspace())]
    holders = dict.fromkeys(note.getparent() for note in root.iter(etree.Comment, etree.ProcessingInstruction))
    found += [
        one for one in holders if one is not None and one.find("*") is None and not "".join(one.itertext()).strip()
    ]
    return [element for element in found if all(element.get(excuse) is None for excuse in _EXCUSES)]


def empty_findings(root: Element) -> Iterator[Finding]:
    for element in empty_elements(root):
        message = f"{_field_name(element)} is empty. Fill it in, or remove it; `cdi repair` removes optional ones."
        yield (BLANK if element.text else EMPTY)(message, element.sourceline)


def _field_name(element: Element) -> str:
    """`postalCode`, not the CharacterString inside it: ISO writes fields in lower case and their types in capitals."""
    name, parent = local_name(element.tag), element.getparent()
    return local_name(parent.tag) if name[0].isupper() and parent is not None else name
