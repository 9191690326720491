"""Which vocabulary each coded value of a record comes from."""

from collections.abc import Mapping
from typing import NamedTuple


class Meaning(NamedTuple):
    label: str
    deprecated: bool = False


# List name, then code.
type Vocabularies = Mapping[str, Mapping[str, Meaning]]

# An ISO code element, such as gmd:CI_RoleCode, takes the list of its own name.
LIST_OF_ELEMENT = {
    "SDN_CountryCode": "C32",
    "SDN_CRSCode": "L10",
    "SDN_CSRCode": "CSR",
    "SDN_DeviceCategoryCode": "L05",
    "SDN_EDMEDCode": "EDMED",
    "SDN_EDMERPCode": "EDMERP",
    "SDN_EDMOCode": "EDMO",
    "SDN_FormatNameCode": "L24",
    "SDN_HierarchyLevelNameCode": "L23",
    "SDN_ParameterDiscoveryCode": "P02",
    "SDN_PlatformCategoryCode": "L06",
    "SDN_SeaVoxDeviceCatalogueCode": "L22",
}

# Without any one of these, no record counts as valid.
NEEDED_LISTS = ("EDMO", "P02", "L05", "L06", "L08", "L24")

TERM_ADDRESS = "https://www.seadatanet.org/urnurl/SDN:"


def absent_lists(vocabularies: Vocabularies) -> list[str]:
    return [name for name in NEEDED_LISTS if name not in vocabularies]


def code_in(reference: str) -> str:
    """The code of `.../SDN:L08::LS`, or of the older `SDN:L08:2:LS`."""
    return reference.rpartition(":")[2].strip()
