"""Mends the mechanical faults of a record. It never guesses a position, a time or a code."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from copy import deepcopy
from itertools import chain

from lxml import etree
from msgspec import Struct
from msgspec.structs import replace

from cdi_core.errors import excerpt
from cdi_core.raw import RawRecord
from cdi_core.reader import CITATION, file_identifier
from cdi_core.record import URN_PREFIX
from cdi_core.xml import Element, NotXmlError, elements, local_name, parse, qualified
from validation import content_model, rules
from validation.check import Checker, FileReport, structure
from validation.codes import Codes, uses
from validation.empties import empty_elements
from validation.kinds import other_kind

_FILE_IDENTIFIER = elements("gmd:fileIdentifier/*")
_CITED_IDENTIFIERS = elements(f"{CITATION}/gmd:identifier/*/gmd:code/gco:CharacterString")
_COORDINATES = elements("descendant::gmd:EX_GeographicBoundingBox/*/gco:Decimal")
_SHORT_DECIMAL = re.compile(r"([+-]?[0-9]+)(?:\.([0-9]?))?|([+-]?)\.([0-9])")
_ANY_PREFIX = re.compile(r"urn:|^(?:urn|sdn|cdi|local)[:.]", re.IGNORECASE)
_MEANINGLESS_ATTRIBUTES = {qualified("xsi:type"), qualified("xlink:type"), qualified("gco:isoType"), "codeSpace"}


class Repair(Struct, frozen=True):
    rule: str
    line: int | None  # in the original
    message: str


class Repaired(Struct, frozen=True):
    raw: RawRecord  # the result
    repairs: list[Repair]
    report: FileReport  # of the result


def repair_all(checker: Checker, raws: Iterable[RawRecord]) -> list[Repaired]:
    return [repair(checker, raw) for raw in raws]


def repair(checker: Checker, raw: RawRecord) -> Repaired:
    """Gives the very same bytes back where there is nothing to mend."""
    xml, repairs = _mended(raw.xml, checker.codes)
    if raw.unwrapped:
        repairs.insert(0, Repair(rules.CSW_ENVELOPE.id, None, "Took the record out of its CSW envelope."))
    mended = replace(raw, xml=xml, unwrapped=False)
    return Repaired(mended, repairs, checker.report(mended))


def _mended(xml: bytes, codes: Codes) -> tuple[bytes, list[Repair]]:
    blank_start = xml[:1].isspace() and xml.lstrip().startswith(b"<?xml ")
    try:
        root = parse(xml.lstrip() if blank_start else xml)
    except NotXmlError:
        return xml, []
    if other_kind(root):
        return xml, []
    repairs = [Repair(rules.XML.id, 1, "Removed the blank space before <?xml.")] if blank_start else []
    repairs += [*_order(root), *_prefix(root), *_decimals(root), *_labels(root, codes), *_empties(root)]
    if not repairs:
        return xml, []
    return etree.tostring(root.getroottree(), xml_declaration=True, encoding="UTF-8") + b"\n", repairs


def _text(element: Element) -> str:
    return "".join(element.itertext()).strip()


def _set_text(element: Element, text: str) -> None:
    element.text = text
    for comment in element:
        comment.tail = None


def _order(root: Element) -> Iterator[Repair]:
    for parent in list(root.iter("*")):
        slots, children = content_model.slots(parent.tag), list(parent.iterchildren("*"))
        if not all(child.tag in slots for child in children):
            continue
        if (ordered := sorted(children, key=lambda child: slots[str(child.tag)].place)) == children:
            continue
        # A comment goes with the element below it, and indentation stays where it was.
        nodes, groups, above = list(parent), {}, []
        for node in nodes:
            above.append(node)
            if isinstance(node.tag, str):
                groups[node], above = above, []
        tails = [node.tail for node in nodes]
        parent[:] = [node for child in ordered for node in groups[child]] + above
        for node, tail in zip(parent, tails, strict=True):
            node.tail = tail
        moved = next(right for right, found in zip(ordered, children, strict=True) if right is not found)
        message = f"Moved {local_name(moved.tag)} to its place in {local_name(parent.tag)}."
        yield Repair(rules.SCHEMA.id, moved.sourceline, message)


def _prefix(root: Element) -> Iterator[Repair]:
    # Under another URN, or a mistyped one, it is not clear which part is the id.
    if not (bare := file_identifier(root)) or _ANY_PREFIX.search(bare):
        return
    for element in [*_FILE_IDENTIFIER(root), *_CITED_IDENTIFIERS(root)]:
        if " ".join(_text(element).split()) == bare:
            _set_text(element, URN_PREFIX + bare)
            yield Repair("urn-prefix", element.sourceline, f"Put {URN_PREFIX} before the id.")


def _decimals(root: Element) -> Iterator[Repair]:
    for element in _COORDINATES(root):
        if short := _SHORT_DECIMAL.fullmatch(written := _text(element)):
            _set_text(element, padded := f"{short[1] or f'{short[3]}0'}.{short[2] or short[4] or '':0<2}")
            yield Repair("two-decimals", element.sourceline, f"Wrote {written} as {padded}.")


def _labels(root: Element, codes: Codes) -> Iterator[Repair]:
    for name, code, label, element in uses(root):
        if not codes.knows(name, code) or next(element.iterchildren("*"), None) is not None:
            continue
        current = codes.current_label(name, code)
        if not _text(element) and element.get("codeListValue"):
            _set_text(element, current or code)
            yield Repair("empty-element", element.sourceline, f"Gave {name} {code} its label.")
        # A label that names another code is left: only the centre knows which of the two it meant.
        elif current and any(rule is rules.OUTDATED_LABEL for rule, _ in codes.faults(name, code, label[:1000])):
            _set_text(element, current)
            message = f"Changed the label of {name} {code} from '{excerpt(label)}' to '{excerpt(current)}'."
            yield Repair(rules.OUTDATED_LABEL.id, element.sourceline, message)


def _empties(root: Element) -> Iterator[Repair]:
    for leaf in empty_elements(root):
        if root not in leaf.iterancestors():
            continue
        if (field := _optional_field(leaf)) is not None and (parent := field.getparent()) is not None:
            _remove(field, parent)
            yield Repair("empty-element", field.sourceline, f"Removed the empty {local_name(field.tag)}.")


def _optional_field(leaf: Element) -> Element | None:
    """The outermost element that holds nothing but emptiness, and that neither schema nor profile asks for."""
    found = None
    for element in [leaf, *leaf.iterancestors()]:
        parent = element.getparent()
        if parent is None or _text(element) or any(_carries_meaning(inner) for inner in element.iter("*")):
            break
        slot = content_model.slots(parent.tag).get(str(element.tag))
        tag = str(element.tag)
        alone = next(chain(element.itersiblings(tag), element.itersiblings(tag, preceding=True)), None) is None
        if slot and (not alone or (slot.least == 0 and not _missed(element))):
            found = element
    return found


def _carries_meaning(element: Element) -> bool:
    return any(value.strip() and name not in _MEANINGLESS_ATTRIBUTES for name, value in element.items())


def _missed(element: Element) -> bool:
    """Whether a rule would ask for the element if it were gone."""
    tree = element.getroottree()
    trial = deepcopy(tree.getroot())
    before = Counter(finding.rule for finding in structure().findings(trial))
    twin = trial.find(tree.getelementpath(element))
    if twin is None or (parent := twin.getparent()) is None:
        return True
    parent.remove(twin)
    after = Counter(finding.rule for finding in structure().findings(trial) if finding.is_error)
    return bool(after - before)


def _remove(element: Element, parent: Element) -> None:
    """Keeps the indentation of what follows."""
    if (previous := element.getprevious()) is not None:
        previous.tail = (previous.tail or "").strip() + (element.tail or "")
    else:
        parent.text = (parent.text or "").strip() + (element.tail or "")
    parent.remove(element)
