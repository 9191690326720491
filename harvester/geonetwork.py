"""Undoes what GeoNetwork's ISO output does to a CDI."""

from lxml import etree

from cdi_core.xml import NotXmlError, parse, qualified

# GeoNetwork names every element that has a gco:isoType after that attribute, in no namespace.
_RENAMED = {"MD_DataIdentification_Type": "sdn:SDN_DataIdentification", "CI_Citation_Type": "sdn:SDN_Citation"}


def restored(xml: bytes) -> bytes | None:
    """The record with its SeaDataNet elements named as they were, or None if none was renamed."""
    if b"<MD_DataIdentification_Type" not in xml:
        return None
    try:
        root = parse(xml)
    except NotXmlError:
        return None
    for iso_type, name in _RENAMED.items():
        for element in list(root.iter(f"{{*}}{iso_type}")):
            element.tag = qualified(name)
            element.set(qualified("gco:isoType"), iso_type)
    return etree.tostring(root, encoding="UTF-8")
