"""The rules about files, the schema and codes. Ids are stable: scripts and settings rely on them."""

from cdi_core.findings import Rule, Severity

WARNING = Severity.WARNING

UNREADABLE_SOURCE = Rule("unreadable-source", "A file, zip or folder must be readable and safe to open", fixed=True)
UNREADABLE_FILE = Rule("unreadable-file", "A file must hold a record, within the size limit", fixed=True)
XML = Rule("xml", "The file must be well-formed XML, without a DOCTYPE", fixed=True)
CSW_ENVELOPE = Rule("csw-envelope", "The file should be a record, not a saved CSW answer around one", WARNING)
NOT_CDI = Rule("not-cdi", "The document must be a CDI: no cruise report, broker copy or plain ISO record", fixed=True)
SCHEMA = Rule("schema", "The record must fit ISO 19139 (20060504) with the SDN extension", official=True, fixed=True)
LOCAL_ID = Rule("local-id", "fileIdentifier must hold a LOCAL_CDI_ID, within the length limit", fixed=True)
AUTHOR = Rule("author", "The metadata contact must be an organisation with an EDMO code", fixed=True)
UNREADABLE_VALUE = Rule(
    "unreadable-value", "Numbers and times must be readable as such, and positions come in pairs", fixed=True
)
UNKNOWN_CODE = Rule("unknown-code", "Every code must be in its vocabulary", official=True)
DEPRECATED_CODE = Rule("deprecated-code", "A code should not be deprecated", WARNING)
WRONG_LABEL = Rule("wrong-label", "A code's label must not be the label of another code")
OUTDATED_LABEL = Rule("outdated-label", "A code's label should be the one that its vocabulary gives today", WARNING)
DOUBTFUL_LABEL = Rule("doubtful-label", "A code's label should not suggest another code", WARNING)
NEEDED_LIST = Rule("needed-list", "EDMO, P02, L05, L06, L08 and L24 must be loaded", fixed=True)
UNCHECKED_CODE = Rule("unchecked-code", "Any other list that the record uses should be loaded", WARNING)
MORE_FINDINGS = Rule("more-findings", "The record's findings should fit in the log", WARNING, fixed=True)
INTERNAL = Rule("internal", "Checking the record must not run into a fault of the service", fixed=True)

ALL = [value for value in list(globals().values()) if isinstance(value, Rule)]
