"""Looks up a record's codes in the local lists. The element picks the list; its codeList address is ignored."""

from collections.abc import Iterator
from functools import cache, lru_cache

from cdi_core.code_lists import LIST_OF_ELEMENT, NEEDED_LISTS, Vocabularies, absent_lists, code_in
from cdi_core.errors import excerpt
from cdi_core.findings import Finding, Rule
from cdi_core.reader import ACCESS, EXTENT, MEASURES
from cdi_core.xml import Element, elements, local_name, qualified
from validation import rules
from validation.spelling import closest, similarity

_CODED = elements("descendant::*/@codeListValue/..")
_VERTICAL_DATUMS = elements(f"{EXTENT}/gmd:verticalElement/*/gmd:verticalCRS/*/gml:verticalDatum/*/gml:identifier")
_HREF = qualified("xlink:href")
_LABELLED = {*LIST_OF_ELEMENT.values(), "L08"}
# Their code-list files add acronyms and owners to a name, and their codes are serial numbers.
_DIRECTORIES = {"EDMO", "EDMERP", "EDMED", "CSR"}

# List, code, label ("" where the element has none), element.
type Use = tuple[str, str, str, Element]


def uses(root: Element) -> Iterator[Use]:
    for element in _CODED(root):
        name = _list_of(element.tag)  # type: ignore[arg-type]
        yield name, element.get("codeListValue", ""), _text(element) if name in _LABELLED else "", element
    for anchor in ACCESS(root):
        yield "L08", code_in(anchor.get(_HREF, "")), _text(anchor), anchor
    # A unit or datum that does not name its list at all breaks a rule of the profile instead.
    for measure in MEASURES(root):
        if "SDN:P06" in (unit := measure.get("uom", "")):
            yield "P06", code_in(unit), "", measure
    for datum in _VERTICAL_DATUMS(root):
        if "SDN:L11" in (address := _text(datum)):
            yield "L11", code_in(address), "", datum


def _text(element: Element) -> str:
    return "".join(element.itertext()) if len(element) else element.text or ""


@lru_cache(maxsize=256)
def _list_of(tag: str) -> str:
    name = local_name(tag)
    return LIST_OF_ELEMENT.get(name, name)


def _folded(label: str) -> str:
    return " ".join(label.split()).casefold()


class Codes:
    def __init__(self, vocabularies: Vocabularies) -> None:
        self._lists, self._absent = vocabularies, absent_lists(vocabularies)
        # The same few codes recur in every record.
        self.faults = lru_cache(maxsize=20_000)(self._faults)
        self._codes_by_label = cache(self._index_labels)

    def findings(self, root: Element) -> Iterator[Finding]:
        if self._absent:
            names = ", ".join(self._absent)
            remedy = "Run `cdi vocab sync`, or `cdi vocab load`."
            yield rules.NEEDED_LIST(f"No record is valid until these lists are loaded: {names}. {remedy}")
        unchecked, warned = set(), set()
        for name, code, label, element in uses(root):
            if name not in self._lists:
                unchecked.add(name)
                continue
            for rule, message in self.faults(name, code, label[:1000]):
                if message not in warned:
                    yield (finding := rule(message, element.sourceline))
                    if not finding.is_error:
                        warned.add(message)
        if unchecked := unchecked.difference(NEEDED_LISTS):
            names = excerpt(", ".join(sorted(unchecked)), 400)
            yield rules.UNCHECKED_CODE(f"Codes were not checked against lists that are not loaded: {names}.")

    def knows(self, name: str, code: str) -> bool:
        return code.strip() in self._lists.get(name, {})

    def current_label(self, name: str, code: str) -> str | None:
        """None also where the list gives no more than the code."""
        meaning = self._lists.get(name, {}).get(code.strip())
        return meaning.label if meaning and meaning.label not in {"", code.strip()} else None

    def _faults(self, name: str, code: str, label: str) -> list[tuple[Rule, str]]:
        code, written = code.strip(), _folded(label)
        if (meaning := self._lists[name].get(code)) is None:
            return [(rules.UNKNOWN_CODE, self._unknown(name, code, written))]
        faults = []
        if meaning.deprecated:
            message = f"{self._described(name, code)} is deprecated in {name}. Choose a current term."
            faults.append((rules.DEPRECATED_CODE, message))
        current = _folded(self.current_label(name, code) or label)
        if written in {"", current, code.casefold()}:
            return faults
        if other := self._codes_by_label(name).get(written):
            message = f"The code is {self._described(name, code)}, but the label '{excerpt(label)}' is that of {other}."
            faults.append((rules.WRONG_LABEL, f"{message} Correct the one that is wrong."))
        elif name not in _DIRECTORIES and self._suggests_another(name, current, written):
            message = f"The code is {self._described(name, code)}, but the label says '{excerpt(label)}'."
            faults.append((rules.DOUBTFUL_LABEL, f"{message} Check the code, then correct the label."))
        elif name not in _DIRECTORIES or current not in written:
            message = f"{name} {code} is now labelled '{excerpt(meaning.label)}', not '{excerpt(label)}'."
            faults.append((rules.OUTDATED_LABEL, f"{message} If the code is right, `cdi repair` renews the label."))
        return faults

    def _suggests_another(self, name: str, current: str, written: str) -> bool:
        own = similarity(written, current)
        # Who may have the data is never settled by rewriting a label.
        if name == "L08" and own < 80:
            return True
        return any(similarity(written, other) > max(own, 89) for other in self._codes_by_label(name))

    def _unknown(self, name: str, code: str, label: str) -> str:
        meant = self._codes_by_label(name).get(label) or self._codes_by_label(name).get(code.casefold())
        # A number that is nearly right is simply another thing.
        if not meant and not code.isdecimal() and name not in _DIRECTORIES:
            meant = closest(code, (key for key, meaning in self._lists[name].items() if not meaning.deprecated))
        article = "an" if name.startswith(("E", "L", "M")) and not name.startswith("La") else "a"
        problem = f"{excerpt(code) or 'An empty code'} is not {article} {name} code"
        if meant:
            return f"{problem}; did you mean {self._described(name, meant)}?"
        return f"{problem}. Correct it, or fetch a newer list with `cdi vocab sync`."

    def _described(self, name: str, code: str) -> str:
        label = self.current_label(name, code)
        return f"{code} ({excerpt(label)})" if label else code

    def _index_labels(self, name: str) -> dict[str, str]:
        terms = self._lists[name].items()
        return {_folded(term.label): code for code, term in terms if term.label and not term.deprecated}
