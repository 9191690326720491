"""The rules that need the batch or production to judge."""

from cdi_core.findings import Rule, Severity

FOREIGN_AUTHOR = Rule("foreign-author", "The author's EDMO code must be one of the provider's", fixed=True)
SAME_ID = Rule("same-id", "Two different records must not arrive under one id", fixed=True)
REPEATED = Rule("repeated", "A record should arrive once; a second copy is dropped", Severity.WARNING, fixed=True)
WITHDRAWN = Rule("withdrawn", "A withdrawn record stays out until it changes", Severity.WARNING, fixed=True)
ALL = [FOREIGN_AUTHOR, SAME_ID, REPEATED, WITHDRAWN]
