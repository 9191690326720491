"""Runs every check on one record."""

import logging
from collections.abc import Iterator

from msgspec import Struct

from cdi_core import limits
from cdi_core.code_lists import Vocabularies
from cdi_core.errors import excerpt
from cdi_core.findings import Finding, Report
from cdi_core.raw import RawRecord
from cdi_core.reader import file_identifier, local_id, read
from cdi_core.record import URN_PREFIX, Record
from cdi_core.xml import Element, NotXmlError, parse, qualified
from validation import rules
from validation.codes import code_findings
from validation.kinds import is_marked_cdi, other_kind
from validation.schema import schema_findings

log = logging.getLogger(__name__)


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


def check(raw: RawRecord, vocabularies: Vocabularies) -> Verdict:
    """Never raises: a bad record is a verdict."""
    if raw.unreadable:
        return Verdict([rules.UNREADABLE_FILE(raw.unreadable)])
    try:
        verdict = _check(parse(raw.xml), vocabularies)
    except NotXmlError as error:
        return Verdict([rules.XML(f"This cannot be read: {error.cause}. {error.remedy}", error.line)])
    except Exception as error:
        log.exception("Checking %r failed", raw.name)
        cause = excerpt(repr(error), 200)
        return Verdict([rules.INTERNAL(f"The service failed on this record: {cause}. Report it as a fault.")])
    if raw.unwrapped:
        message = "The record was unwrapped from a CSW envelope; lines count from the record's first."
        verdict.findings.append(rules.CSW_ENVELOPE(message))
    return verdict


def report_on(vocabularies: Vocabularies, raws: list[RawRecord]) -> list[FileReport]:
    return [
        FileReport(
            file=raw.name,
            local_id=verdict.local_id,
            valid=verdict.valid,
            findings=tuple(verdict.findings),
            schema_valid=verdict.schema_valid,
        )
        for raw in raws
        if (verdict := check(raw, vocabularies))
    ]


def _check(root: Element, vocabularies: Vocabularies) -> Verdict:
    schema = schema_findings(root)
    if kind := other_kind(root):
        return Verdict([rules.NOT_CDI(kind)], _usable(local_id(file_identifier(root))), None, not schema)
    record, faults = read(root)
    # The schema has already spoken of most values that cannot be read.
    reported = {finding.line for finding in schema}
    findings = [
        *schema,
        *_identity_findings(root, record),
        *(rules.UNREADABLE_VALUE(message, line) for line, message in faults if line not in reported),
        *code_findings(root, vocabularies),
    ]
    return Verdict(_first_of(findings), _usable(record.local_id), record, not schema)


def _usable(identifier: str) -> str | None:
    return identifier if 0 < len(identifier) <= limits.IDENTIFIER_CHARACTERS - len(URN_PREFIX) else None


def _identity_findings(root: Element, record: Record) -> Iterator[Finding]:
    def line(name: str) -> int | None:
        return next(root.iterchildren(qualified(name)), root).sourceline

    if not is_marked_cdi(root):
        message = "The record is not marked as a CDI. Make hierarchyLevelName an SDN_HierarchyLevelNameCode 'CDI'."
        yield rules.HIERARCHY_LEVEL_NAME(message, line("gmd:hierarchyLevelName"))
    if not _usable(record.local_id):
        fault = f"is over {limits.IDENTIFIER_CHARACTERS} characters" if record.local_id else "names no record"
        message = f"The fileIdentifier {fault}. Write {URN_PREFIX} and then the LOCAL_CDI_ID."
        yield rules.LOCAL_ID(message, line("gmd:fileIdentifier"))
    if record.author.edmo_code is None:
        message = "The author has no EDMO code. Make the contact's organisationName an SDN_EDMOCode with a number."
        yield rules.AUTHOR(message, line("gmd:contact"))


def _first_of(findings: list[Finding]) -> list[Finding]:
    """Errors first, so that cutting the list never changes the verdict."""
    findings.sort(key=lambda finding: (not finding.is_error, finding.line or 0))
    if len(findings) <= limits.FINDINGS_PER_RECORD:
        return findings
    more = rules.MORE_FINDINGS("There are more findings. Mend these and check the record again.")
    return [*findings[: limits.FINDINGS_PER_RECORD], more]
