"""Runs every check on one record."""

import logging
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import cache, cached_property

from msgspec import Struct
from msgspec.structs import replace

from cdi_core import limits
from cdi_core.code_lists import Vocabularies
from cdi_core.errors import CdiError, excerpt
from cdi_core.findings import Finding, Report, Rule, Severity
from cdi_core.raw import RawRecord
from cdi_core.reader import file_identifier, local_id, read
from cdi_core.record import Record
from cdi_core.xml import Element, NotXmlError, parse
from validation import empties, geometry, profile, rules, values
from validation.codes import Codes
from validation.kinds import other_kind
from validation.schema import schema_findings
from validation.spelling import closest
from validation.structure import Structure

log = logging.getLogger(__name__)

RULES = {
    rule.id: rule
    for rule in [*rules.ALL, *(one.rule for one in profile.REQUIREMENTS), *empties.ALL, *values.ALL, *geometry.ALL]
}


class Verdict(Struct, frozen=True):
    findings: list[Finding]
    local_id: str | None = None
    record: Record | None = None
    schema_valid: bool = False

    @property
    def valid(self) -> bool:
        return not any(finding.is_error for finding in self.findings)


class FileReport(Report, frozen=True, kw_only=True):
    schema_valid: bool


@cache
def structure() -> Structure:
    return Structure(profile.REQUIREMENTS)


def check_grades(grades: Mapping[str, str]) -> None:
    for rule_id in grades:
        if rule_id not in RULES:
            hint = f"Did you mean {meant}?" if (meant := closest(rule_id, RULES)) else "See `cdi rules`."
            raise CdiError(f"CDI_RULE_GRADES names '{excerpt(rule_id)}', which is no rule to regrade. {hint}")
        if RULES[rule_id].fixed:
            raise CdiError(f"CDI_RULE_GRADES names {rule_id}, which the service cannot do without. Leave it out.")


class Checker:
    """`grades` maps a rule's id to error, warning or off. `now` is where the future begins."""

    def __init__(self, vocabularies: Vocabularies, grades: Mapping[str, str], now: datetime) -> None:
        check_grades(grades)
        self.vocabularies, self._grades, self._now = vocabularies, grades, now

    def __reduce__(self) -> tuple[object, ...]:
        # Workers build their own caches.
        return Checker, (self.vocabularies, self._grades, self._now)

    @cached_property
    def codes(self) -> Codes:
        return Codes(self.vocabularies)

    def check(self, raw: RawRecord) -> Verdict:
        """Never raises: a bad record is a verdict."""
        if raw.unreadable:
            return Verdict([(rules.UNREADABLE_SOURCE if raw.gap else rules.UNREADABLE_FILE)(raw.unreadable)])
        try:
            return self._check(parse(raw.xml, indented=False), raw)
        except NotXmlError as error:
            return Verdict([rules.XML(f"This cannot be read: {error.cause}. {error.remedy}", error.line)])
        except Exception as error:
            log.exception("Checking %r failed", raw.name)
            cause = excerpt(repr(error), 200)
            return Verdict([rules.INTERNAL(f"The service failed on this record: {cause}. Report it as a fault.")])

    def report(self, raw: RawRecord) -> FileReport:
        verdict = self.check(raw)
        return FileReport(
            file=raw.name,
            local_id=verdict.local_id,
            valid=verdict.valid,
            findings=tuple(verdict.findings),
            schema_valid=verdict.schema_valid,
        )

    def reports(self, raws: Iterable[RawRecord]) -> list[FileReport]:
        return [self.report(raw) for raw in raws]

    def _check(self, root: Element, raw: RawRecord) -> Verdict:
        schema = schema_findings(root)
        envelope = "The record was unwrapped from a CSW envelope; lines count from the record's first."
        notes = [rules.CSW_ENVELOPE(envelope)] if raw.unwrapped else []
        if kind := other_kind(root):
            findings = self._graded([rules.NOT_CDI(kind), *notes], 0)
            return Verdict(findings, values.usable_id(local_id(file_identifier(root))), None, not schema)
        record, faults = read(root)
        # The schema has already spoken of most values that cannot be read.
        unread = [
            fault
            for fault in faults
            if not any(one.line == fault.line and f"'{excerpt(fault.value)}'" in one.message for one in schema)
        ]
        findings = [
            *schema,
            *(rules.UNREADABLE_VALUE(message, line) for line, message, _ in unread),
            *structure().findings(root),
            *empties.empty_findings(root),
            *self.codes.findings(root),
            *values.value_findings(root, record, self._now),
            *geometry.geometry_findings(root, record),
            *notes,
        ]
        declared = int(record.profile.partition(".")[0]) if record.profile else 0
        return Verdict(self._graded(findings, declared), values.usable_id(record.local_id), record, not schema)

    def grade(self, rule: Rule, declared: int) -> str:
        return self._grades.get(rule.id) or (rule.severity if declared >= rule.since else Severity.WARNING)

    def _graded(self, findings: list[Finding], declared: int) -> list[Finding]:
        grades = ((finding, self.grade(RULES[finding.rule], declared)) for finding in findings)
        graded = [replace(finding, severity=Severity(grade)) for finding, grade in grades if grade != "off"]
        # Errors first, so that cutting the list never changes the verdict.
        graded.sort(key=lambda finding: (not finding.is_error, finding.line or 0))
        if len(graded) <= limits.FINDINGS_PER_RECORD:
            return graded
        more = rules.MORE_FINDINGS("There are more findings. Mend these and check the record again.")
        return [*graded[: limits.FINDINGS_PER_RECORD], more]
