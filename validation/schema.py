"""The XSD check."""

import re
from functools import cache
from itertools import islice
from pathlib import Path

from lxml import etree

from cdi_core import limits
from cdi_core.errors import excerpt
from cdi_core.findings import Finding
from cdi_core.xml import NAMESPACES, Element
from validation import rules

_PREFIXES = {namespace: f"{prefix}:" for prefix, namespace in NAMESPACES.items()}
_NAMESPACE = re.compile(r"\{(https?://[^{}\s]*)\}")
_REMEDIES = {
    etree.ErrorTypes.SCHEMAV_ELEMENT_CONTENT: "Check the spelling and order of the elements here.",
    etree.ErrorTypes.SCHEMAV_CVC_COMPLEX_TYPE_4: "Add the attribute.",
    etree.ErrorTypes.SCHEMAV_CVC_COMPLEX_TYPE_2_3: "Remove the text between the elements.",
}


@cache
def schema() -> etree.XMLSchema:
    """Always ours: a record's own schemaLocation is never fetched."""
    return etree.XMLSchema(file=Path(__file__).parent / "schemas/sdn.xsd")


def schema_findings(root: Element) -> list[Finding]:
    if schema().validate(root):
        return []
    return [
        rules.SCHEMA(f"{_plain(error.message)} {_REMEDIES.get(error.type, 'Correct it.')}", error.line)
        for error in islice(schema().error_log, limits.FINDINGS_PER_RECORD + 1)
    ]


def _plain(message: str) -> str:
    # A namespace that is not one of ours stays in full, because it is then the fault.
    return excerpt(_NAMESPACE.sub(lambda match: _PREFIXES.get(match[1], match[0]), message), 400)
