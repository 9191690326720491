"""Runs rules that are declared as XPath."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from lxml import etree
from msgspec import Struct

from cdi_core.errors import excerpt
from cdi_core.findings import Finding, Rule, Severity
from cdi_core.xml import NAMESPACES, Element, elements, line_at, qualified, texts

_selector = cache(elements)
_reader = cache(texts)


class Requirement(Struct, frozen=True):
    rule: Rule
    on: str  # the elements where it applies, separated by spaces
    offenders: str  # an XPath from one of those
    broken: str  # whether there are any, as cheaply as it can be asked
    remedy: str
    at: str  # from an offender, to the element whose line is given
    shows: str | None  # from an offender, to the value that is quoted

    def findings(self, context: Element) -> Iterator[Finding]:
        for offender in _selector(self.offenders)(context):
            value = excerpt(_reader(self.shows)(offender)[0]) if self.shows else ""
            found = f", but it is '{value}'" if value else ""
            yield self.rule(f"{self.rule.requirement}{found}. {self.remedy}", line_at(offender, self.at))


def must(
    rule_id: str,
    requirement: str,
    remedy: str,
    *,
    on: str,
    test: str,
    each: str = "self::*",
    at: str = ".",
    shows: str | None = None,
    since: int = 0,
    severity: Severity = Severity.ERROR,
    official: bool = True,
) -> Requirement:
    """In every element named in `on`, whatever `each` selects must pass `test`."""
    rule = Rule(rule_id, requirement, severity, official=official, since=since)
    offenders = f"{each}[not({test})]"
    return Requirement(
        rule, on, offenders, f"not({test})" if each == "self::*" else f"boolean({offenders})", remedy, at, shows
    )


class Structure:
    """Nearly every element breaks no rule, so one XPath call asks all of its rules at once."""

    def __init__(self, requirements: Iterable[Requirement]) -> None:
        self._by_tag: dict[object, list[Requirement]] = defaultdict(list)
        for requirement in requirements:
            for name in requirement.on.split():
                self._by_tag[qualified(name)].append(requirement)
        self._tags = [str(tag) for tag in self._by_tag]
        # A sum with one bit for each rule. A float holds 53, and no element has half as many rules.
        self._broken: dict[object, Callable[[Element], float]] = {
            tag: etree.XPath(
                " + ".join(f"{one.broken} * {1 << bit}" for bit, one in enumerate(own)),
                namespaces=NAMESPACES,
                regexp=False,
            )
            for tag, own in self._by_tag.items()
        }

    def findings(self, root: Element) -> Iterator[Finding]:
        for element in root.iter(*self._tags):
            if broken := self._broken[element.tag](element):
                for bit, requirement in enumerate(self._by_tag[element.tag]):
                    if int(broken) >> bit & 1:
                        yield from requirement.findings(element)
