"""Findings as text, JSON or CSV."""

import csv
import io
from collections import Counter
from collections.abc import Iterable
from enum import Enum, auto
from itertools import chain, islice

import typer

from cdi_core.findings import Finding, Report
from cdi_service.output import json_lines, plural, say, write_bytes

_MESSAGES_PER_RULE = 5
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

# Severity, rule, line, message.
type Remark = tuple[str, str, int | None, str]


class Style(Enum):
    GROUPED = auto()
    EVERY = auto()
    JSON = auto()
    CSV = auto()

    @property
    def is_text(self) -> bool:
        return self in {Style.GROUPED, Style.EVERY}


def style_of(*, every: bool, as_json: bool, as_csv: bool) -> Style:
    if as_json and as_csv:
        raise typer.BadParameter("Give --json or --csv, not both.")
    return Style.JSON if as_json else Style.CSV if as_csv else Style.EVERY if every else Style.GROUPED


class Groups:
    """One line for each rule and message, so that one fault in 50,000 records is one line."""

    def __init__(self, *, every: bool) -> None:
        self._every = every
        self._records: Counter[tuple[str, str]] = Counter()
        self._examples: dict[tuple[str, str], dict[str, str]] = {}
        self._counts: Counter[tuple[str, str, str]] = Counter()
        self._varied: set[tuple[str, str]] = set()

    def add_findings(self, file: str, findings: Iterable[Finding]) -> None:
        self.add(file, ((one.severity, one.rule, one.line, one.message) for one in findings))

    def add(self, file: str, remarks: Iterable[Remark]) -> None:
        own = set()
        for severity, rule, line, message in remarks:
            where = f"{file}, line {line}" if line else file
            if self._every:
                say(f"{severity} [{rule}] {where}: {message}")
                continue
            examples = self._examples.setdefault((severity, rule), {})
            if len(examples) < _MESSAGES_PER_RULE:
                examples.setdefault(message, where)
            if message not in examples:
                self._varied.add((severity, rule))
            own.add((severity, rule, message if message in examples else ""))
        self._counts.update(own)
        self._records.update({(severity, rule) for severity, rule, _ in own})

    def print(self) -> None:
        for group in sorted(self._examples, key=lambda group: (group[0], -self._records[group], group[1])):
            head, examples = f"{group[0]} [{group[1]}]", self._examples[group].items()
            # Where each record has its own value, one example says as much as five.
            if group in self._varied and all(self._counts[*group, message] == 1 for message, _ in examples):
                message, where = next(iter(examples))
                say(f"{head} {plural(self._records[group], 'record')} (--all lists them), such as {where}: {message}")
                continue
            for message, where in examples:
                records = self._counts[*group, message]
                say(f"{head} {f'{records:,} records, such as ' if records > 1 else ''}{where}: {message}")
            if group in self._varied:
                say(f"{head} {plural(self._counts[*group, ''], 'record')} with other values; --all lists them.")


def print_reports(reports: Iterable[Report], style: Style) -> Counter[bool]:
    """Returns how many were valid (True) and invalid (False)."""
    verdicts: Counter[bool] = Counter()
    reports = iter(reports)
    first_two = list(islice(reports, 2))
    groups = Groups(every=style is Style.EVERY or len(first_two) == 1)
    if style is Style.CSV:
        # With a byte order mark, or Excel would not read it as UTF-8.
        write_bytes(b"\xef\xbb\xbf" + _csv([["file", "local_id", "valid", "rule", "severity", "line", "message"]]))
    for report in chain(first_two, reports):
        verdicts[report.valid] += 1
        if style is Style.JSON:
            json_lines([report])
        elif style is Style.CSV:
            own = [report.file, report.local_id, str(report.valid).lower()]
            found: list[list[object]] = [[one.rule, one.severity, one.line, one.message] for one in report.findings]
            write_bytes(_csv([*own, *rest] for rest in found or [[None] * 4]))
        else:
            groups.add_findings(report.file, report.findings)
    groups.print()
    return verdicts


def _csv(rows: Iterable[Iterable[object]]) -> bytes:
    """A spreadsheet would run a cell that starts like a formula."""
    table = io.StringIO()
    safe = ([f"'{cell}" if str(cell).startswith(_FORMULA_STARTS) else cell for cell in row] for row in rows)
    csv.writer(table).writerows(safe)
    return table.getvalue().encode()
