"""Every rule that a finding can name. Ids are stable: scripts rely on them."""

from cdi_core.findings import Rule, Severity

UNREADABLE_FILE = Rule("unreadable-file", "The file or zip can be read, and is within the size limits.")
XML = Rule("xml", "The file is well-formed XML, without a DOCTYPE.")
CSW_ENVELOPE = Rule("csw-envelope", "The file is a record, not a saved CSW response around it.", Severity.WARNING)
NOT_CDI = Rule("not-cdi", "The document is a CDI, not a cruise report, broker copy or plain ISO record.")
SCHEMA = Rule("schema", "The record follows ISO 19139 (20060504) with the SeaDataNet extension.")
HIERARCHY_LEVEL_NAME = Rule("hierarchy-level-name", "hierarchyLevelName is the SDN code `CDI`.")
LOCAL_ID = Rule("local-id", "fileIdentifier holds a LOCAL_CDI_ID, within the length limit.")
AUTHOR = Rule("author", "The metadata contact is an organisation with an EDMO code.")
UNREADABLE_VALUE = Rule("unreadable-value", "Numbers, times and positions can be read as such.")
UNKNOWN_CODE = Rule("unknown-code", "Every code is in its vocabulary.")
NEEDED_LIST = Rule("needed-list", "EDMO, P02, L05, L06, L08 and L24 are loaded.")
UNCHECKED_CODE = Rule("unchecked-code", "Any other list that the record uses is loaded.", Severity.WARNING)
MORE_FINDINGS = Rule("more-findings", "The record's findings fit in the log.", Severity.WARNING)
INTERNAL = Rule("internal", "Checking the record does not run into a fault of the service.")
