"""The XSD check, told in plain words and carried on past the first fault in an element."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import islice

from lxml import etree

from cdi_core import limits
from cdi_core.errors import excerpt
from cdi_core.findings import Finding
from cdi_core.xml import NAMESPACES, Element, local_name
from validation import content_model, rules
from validation.spelling import closest

_PREFIXES = {namespace: prefix for prefix, namespace in NAMESPACES.items()}
_TAG = re.compile(r"\{(https?://[^{}\s]*)\}([\w.-]+)")
_BAD_VALUE = re.compile(
    r"Element '(?P<element>[^']*)'(?:, attribute '(?P<attribute>[^']*)')?: (?:\[facet '\w+'\] The value )?"
    r"'(?P<value>.*)' is not (?:a valid value of the [\w ]+ type(?: '(?P<type>[^']*)')?"
    r"|an element of the set (?P<set>.*))",
    re.DOTALL,
)
_EXAMPLES = {
    "Date_Type": "a date like 2024-01-17",
    "dateTime": "a time like 2024-01-17T21:54:00",
    "decimal": "a number like 12.50",
    "double": "a number like 12.50",
    "doubleList": "numbers like 4.50 52.10, separated by spaces",
    "integer": "a whole number",
    "boolean": "true or false",
    "anyURI": "an address or code without odd characters",
    "ID": "a name that starts with a letter, has no spaces, and is used once in the record",
}
_CONTENT = etree.ErrorTypes.SCHEMAV_ELEMENT_CONTENT
_REMEDIES: dict[int, str] = {
    _CONTENT: "Check the spelling and order of the elements here.",
    etree.ErrorTypes.SCHEMAV_CVC_COMPLEX_TYPE_4: "Add the attribute.",
}


@cache
def schema() -> etree.XMLSchema:
    """Always ours: a record's own schemaLocation is never fetched."""
    return etree.XMLSchema(file=content_model.SCHEMAS / "sdn.xsd")


def schema_findings(root: Element) -> list[Finding]:
    return list(dict.fromkeys(islice(_findings(root), limits.FINDINGS_PER_RECORD + 1)))


def _findings(top: Element) -> Iterator[Finding]:
    if schema().validate(top):
        return
    for error in schema().error_log:
        place = _locate(top, error.path) if error.type == _CONTENT else None
        if place is None:
            yield rules.SCHEMA(_reworded(error.message, error.type), error.line)
        elif "Missing child" in error.message:
            yield from _children_findings(place) or [rules.SCHEMA(_reworded(error.message, error.type), error.line)]
        else:
            yield from _children_findings(place.getparent()) or [_stranger(place, error.message)]
            # libxml2 gives up on an element at its first unexpected child.
            for passed_over in [place, *place.itersiblings("*")]:
                yield from _findings_inside(passed_over)


def _findings_inside(element: Element) -> Iterator[Finding]:
    if content_model.is_global(element.tag):
        yield from _findings(element)
    else:
        for child in element.iterchildren("*"):
            yield from _findings_inside(child)


def _locate(top: Element, path: str | None) -> Element | None:
    _, _, steps = (path or "/").removeprefix("/").partition("/")
    try:
        return next(iter(_compiled(steps or ".", tuple(top.nsmap.items()))(top)), None)
    except etree.XPathError:
        return None


@lru_cache(maxsize=512)
def _compiled(path: str, prefixes: tuple[tuple[str | None, str], ...]) -> Callable[[Element], list[Element]]:
    return etree.XPath(path, namespaces=NAMESPACES | {key: value for key, value in prefixes if key}, regexp=False)


def _children_findings(parent: Element | None) -> list[Finding]:
    if parent is None or not content_model.slots(parent.tag):
        return []
    children = list(parent.iterchildren("*"))
    faults = _sequence_faults(str(parent.tag), tuple(str(child.tag) for child in children))
    return [rules.SCHEMA(message, (parent if at is None else children[at]).sourceline) for at, message in faults]


@lru_cache(maxsize=512)
def _sequence_faults(parent: str, children: tuple[str, ...]) -> list[tuple[int | None, str]]:
    """Every way in which the children break the parent's sequence, each with the child's position."""
    slots, inside = content_model.slots(parent), local_name(parent)
    faults: list[tuple[int | None, str]] = []
    seen: Counter[str] = Counter()
    furthest = None
    for at, child in enumerate(children):
        name = local_name(child)
        if child not in slots:
            meant = _meant(child, list(slots))
            seen[meant or child] += 1
            faults.append((at, _not_allowed(child, parent, meant)))
            continue
        seen[child] += 1
        if (most := slots[child].most) is not None and seen[child] > most:
            faults.append((at, f"{inside} may have only {most} {name}. Remove this one."))
        elif furthest is None or slots[child].place >= slots[furthest].place:
            furthest = child
        # One misplaced element is told once, not once for each that it has overtaken.
        elif not faults or faults[-1][0] != at - 1 or f"before {local_name(furthest)} " not in faults[-1][1]:
            faults.append((at, f"{name} must come before {local_name(furthest)} in {inside}. `cdi repair` moves it."))
        else:
            faults.append((at, faults[-1][1]))
    told = {message: at for at, message in reversed(faults)}
    missing = [local_name(child) for child, slot in slots.items() if seen[child] < slot.least]
    return [(at, message) for message, at in told.items()] + [
        (None, f"{inside} lacks {name}. Add it.") for name in missing
    ]


def _meant(tag: str, choices: list[str]) -> str | None:
    # Of the same name in two namespaces, the first is the one that CDIs use.
    by_name = {local_name(choice): choice for choice in sorted(choices, key=lambda one: NAMESPACES["gml"] not in one)}
    return by_name.get(closest(local_name(tag), by_name) or "")


def _not_allowed(tag: str, parent: str, meant: str | None) -> str:
    name, problem = excerpt(local_name(tag)), f"is not allowed in {local_name(parent)}"
    if name == "additionalDocumentation" and local_name(parent) == "MD_DataIdentification":
        return f"{name} {problem}. Make that element an sdn:SDN_DataIdentification."
    if meant is None or meant == tag:
        return f"{name} {problem}. Remove it, or move it to where it belongs."
    if local_name(meant) != local_name(tag):
        return f"{name} {problem}; did you mean {local_name(meant)}?"
    namespace = etree.QName(meant).namespace or ""
    return f"{name} is in the wrong namespace. Make it {_PREFIXES.get(namespace)}:{name}, of {namespace}."


def _stranger(element: Element, message: str) -> Finding:
    """For an unexpected child of an element whose content is no plain sequence."""
    parent, tag = element.getparent(), str(element.tag)
    if parent is None or content_model.is_global(tag):
        return rules.SCHEMA(_reworded(message, _CONTENT), element.sourceline)
    return rules.SCHEMA(_explained_stranger(tag, str(parent.tag)), element.sourceline)


@lru_cache(maxsize=512)
def _explained_stranger(tag: str, parent: str) -> str:
    return _not_allowed(tag, parent, _meant(tag, content_model.global_elements()))


def _reworded(message: str, kind: int) -> str:
    plain = _TAG.sub(r"\2", message)
    if bad := _BAD_VALUE.match(plain):
        wanted = _EXAMPLES.get((bad["type"] or "").removeprefix("xs:"))
        wanted = f"one of {excerpt(bad['set'].strip('{}.'), 300)}" if bad["set"] else wanted
        remedy = f"Write {wanted}." if wanted else "Correct it."
        return f"'{excerpt(bad['value'])}' is not a valid {bad['attribute'] or bad['element']}. {remedy}"
    if kind == etree.ErrorTypes.SCHEMAV_CVC_COMPLEX_TYPE_2_3:
        return f"{plain.split("'")[1]} holds loose text. Remove it, or put it inside the proper element."
    return f"{excerpt(plain, 300)} {_REMEDIES.get(kind, 'Correct it.')}"
