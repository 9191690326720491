"""One fault in one record or file."""

from enum import StrEnum

from msgspec import Struct


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"


class Finding(Struct, frozen=True):
    rule: str
    severity: Severity
    line: int | None
    message: str

    @property
    def is_error(self) -> bool:
        return self.severity is Severity.ERROR


class Rule(Struct, frozen=True):
    id: str
    requirement: str
    severity: Severity = Severity.ERROR
    official: bool = False  # part of SeaDataNet's own rule set
    since: int = 0  # only a warning for records that do not declare this profile or a later one
    fixed: bool = False  # the service cannot work without it, so it cannot be regraded

    def __call__(self, message: str, line: int | None = None) -> Finding:
        return Finding(self.id, self.severity, line, message)


class Report(Struct, frozen=True, kw_only=True):
    """The verdict on one file or harvested record."""

    file: str
    local_id: str | None
    valid: bool
    findings: tuple[Finding, ...]
