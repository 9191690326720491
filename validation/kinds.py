"""Tells a CDI from the documents that get mistaken for one."""

from cdi_core.errors import excerpt
from cdi_core.xml import Element, elements, local_name, qualified, texts

_MARKS = texts(
    "gmd:hierarchyLevelName/sdn:SDN_HierarchyLevelNameCode/@codeListValue",
    "gmd:hierarchyLevelName/*",
    "gmd:fileIdentifier/*",
)
_SDN_IDENTIFICATION = elements("gmd:identificationInfo/sdn:SDN_DataIdentification")
_CDI_LABEL = "Common Data Index record"


def other_kind(root: Element) -> str | None:
    """What the document is and what to do about it, or None for a CDI, however faulty."""
    code, label, identifier = _MARKS(root)
    plain_root = root.tag == qualified("gmd:MD_Metadata")
    if code == "CSR":
        return "This is a cruise summary report (CSR), not a CDI. Send it to the CSR directory."
    if plain_root and (code == "CDI" or _SDN_IDENTIFICATION(root)):
        return None
    if not plain_root and local_name(root.tag) != "MI_Metadata":
        return (
            f"This is not ISO 19139 metadata: its root is {excerpt(local_name(root.tag))}, not "
            "MD_Metadata in the gmd namespace. Export the record as a CDI."
        )
    if not plain_root and (label == _CDI_LABEL or "urn:SDN:CDI:" in identifier):
        return (
            "This is a broker copy of a CDI: it was rewritten as gmi:MI_Metadata, which loses the "
            "SeaDataNet codes. Use the data centre's original record."
        )
    if label == _CDI_LABEL:
        return (
            "This is a CDI in plain ISO 19139, from before the SeaDataNet profile or stripped of its "
            "SeaDataNet codes. Export it again with a current MIKADO."
        )
    return "This is a plain ISO 19139 record, not a CDI. Export it in the SeaDataNet CDI profile."
