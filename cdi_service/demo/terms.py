"""The few vocabulary terms that the example records use. The organisations and projects are invented."""

import csv
from pathlib import Path

from cdi_core.code_lists import Meaning, Vocabularies
from cdi_core.record import Term

_ISO_LISTS = {
    "CI_DateTypeCode": "publication revision",
    "CI_OnLineFunctionCode": "download downloadRegistration URL",
    "CI_RoleCode": "custodian distributor originator pointOfContact",
    "DS_AssociationTypeCode": "largerWorkCitation source",
    "DS_InitiativeTypeCode": "campaign operation",
    "LanguageCode": "eng",
    "MD_CellGeometryCode": "point",
    "MD_CharacterSetCode": "utf8",
    "MD_DimensionNameTypeCode": "time track vertical",
    "MD_GeometricObjectTypeCode": "curve point surface",
    "MD_KeywordTypeCode": "instrument parameter platform_class project sensor_model theme",
    "MD_RestrictionCode": "otherRestrictions",
    "MD_ScopeCode": "dataset",
    "MD_SpatialRepresentationTypeCode": "textTable",
}

VOCABULARIES = {name: {code: code for code in codes.split()} for name, codes in _ISO_LISTS.items()} | {
    "C32": {"NO": "Norway", "NZ": "New Zealand"},
    "EDMERP": {"990001": "Example Shelf Seas Monitoring", "990002": "Example Ocean Ridge Survey"},
    "EDMO": {
        "90001": "Example Nordic Marine Data Centre",
        "90002": "Example South Pacific Ocean Data Centre",
        "90003": "Example Fjord Research Station",
        "90004": "Example University, School of Oceanography",
    },
    "L05": {
        "30": "discrete water samplers",
        "115": "current profilers",
        "130": "CTD",
        "132": "bathythermographs",
        "133": "thermosalinographs",
        "157": "multi-beam echosounders",
    },
    "L06": {"31": "research vessel"},
    "L08": {
        "CB": "Creative Commons Attribution 4.0 International",
        "LS": "SeaDataNet licence",
        "RS": "by negotiation",
    },
    "L10": {"4326": "World Geodetic System 84"},
    "L11": {"D08": "sea level", "UKN": "unknown"},
    "L22": {
        "TOOL0058": "Sea-Bird SBE 911plus CTD",
        "TOOL0263": "Lockheed Martin Sippican T-7 XBT probe",
        "TOOLZZZ": "unknown",
    },
    "L23": {"CDI": "Common Data Index record"},
    "L24": {
        "CFPOINT": "Climate and Forecast Point Data NetCDF",
        "ODV": "Ocean Data View ASCII input",
        "XYZ": "XYZ ASCII",
    },
    "P02": {
        "AHGT": "Vertical spatial coordinates",
        "CPWC": "Chlorophyll pigment concentrations in water bodies",
        "DOXY": "Dissolved oxygen parameters in the water column",
        "MBAN": "Bathymetry and Elevation",
        "NTRA": "Nitrate concentration parameters in the water column",
        "PHOS": "Phosphate concentration parameters in the water column",
        "PSAL": "Salinity of the water column",
        "RFVL": "Horizontal velocity of the water column (currents)",
        "TEMP": "Temperature of the water column",
    },
    "P06": {"ULAA": "Metres", "UMIN": "Minutes"},
}


def example_lists() -> Vocabularies:
    return {name: {code: Meaning(label) for code, label in own.items()} for name, own in VOCABULARIES.items()}


def term(vocabulary: str, code: str) -> Term:
    return Term(code, VOCABULARIES[vocabulary][code])


def terms(vocabulary: str, codes: str) -> tuple[Term, ...]:
    return tuple(term(vocabulary, code) for code in codes.split())


def write_vocabularies(path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["list", "code", "label", "deprecated"])
        table.writerows([name, *item, "false"] for name, items in VOCABULARIES.items() for item in items.items())
