"""The rules that need the batch or production to judge."""

from cdi_core.findings import Rule, Severity

FOREIGN_AUTHOR = Rule("foreign-author", "The author's EDMO code is one of the provider's.")
SAME_ID = Rule("same-id", "No two different records arrive under one id.")
REPEATED = Rule("repeated", "A record arrives once; a second copy is dropped.", Severity.WARNING)
WITHDRAWN = Rule("withdrawn", "The record is not withdrawn; if it is, it stays out.", Severity.WARNING)
