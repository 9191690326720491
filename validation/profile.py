"""The CDI profile's rules about which elements a record has, as SeaDataNet's Schematron 12.1.2 asks them."""

from functools import partial

from cdi_core.findings import Severity
from cdi_core.writer import INSPIRE_REPORTS
from validation.structure import Requirement, must

CODE = "*/@codeListValue"
ROOT = "gmd:MD_Metadata"
DATASET = "sdn:SDN_DataIdentification gmd:MD_DataIdentification"
KEYWORDS = "gmd:descriptiveKeywords/*"

record = partial(must, on=ROOT)
dataset = partial(must, on=DATASET)
party = partial(must, on="gmd:CI_ResponsibleParty")
extended = partial(must, on="gmd:MD_ExtendedElementInformation")
extent = partial(must, on="gmd:EX_Extent")
# The official file has these too, but for an element that no real CDI uses, so nobody has been held to them.
dormant = partial(must, on=DATASET, severity=Severity.WARNING)


def one(rule_id: str, on: str, name: str) -> Requirement:
    path = f"gmd:{name}"
    remedy = "Fill it in, or remove all but one."
    return must(
        rule_id,
        f"There must be exactly one {name}",
        remedy,
        on=on,
        test=f"count({path}) = 1 and {path}/*",
        at=f"{path}[2]",
    )


def some(rule_id: str, on: str, name: str, since: int = 0, *, content: str = "/*") -> Requirement:
    """A gco:nilReason does not stand for an element that needs `content`."""
    holder = {ROOT: "The record", DATASET: "The identification"}.get(on) or on.removeprefix("gmd:")
    return must(rule_id, f"{holder} must have {name}", "Add it.", on=on, test=f"gmd:{name}{content}", since=since)


def coded(rule_id: str, on: str, name: str, element: str, code: str) -> Requirement:
    path = f"gmd:{name}"
    return must(
        rule_id,
        f"There must be exactly one {name}: the {element.partition(':')[2]} '{code}'",
        "Correct it.",
        on=on,
        test=f"count({path}) = 1 and normalize-space({path}/{element}/@codeListValue) = '{code}'",
        at=f"{path}[last()]",
        shows=f"{path}[last()]/*[. != '{code}'][not(@codeListValue)] | {path}/{CODE}[. != '{code}']",
    )


def address_of(path: str, tail: str) -> str:
    """Whether the text is the vocabulary address that goes on with `tail`. http and https are equal."""
    after_scheme = f"substring-after(normalize-space({path}), '://')"
    compared = f"starts-with({after_scheme}, '{{}}')" if tail.endswith(":") else f"{after_scheme} = '{{}}'"
    return compared.format(f"www.seadatanet.org/urnurl/SDN:{tail}")


def cites(citation: str, name: str) -> str:
    identifier = f"{citation}/gmd:identifier/*/gmd:code/*"
    return f"{citation}/gmd:alternateTitle/*[normalize-space() = '{name}'] and {address_of(identifier, name)}"


def conformance(rule_id: str, regulation: str) -> Requirement:
    report = next(report for report in INSPIRE_REPORTS if regulation in report.name)
    return record(
        rule_id,
        f"A conformance report must cite INSPIRE regulation {regulation}, dated {report.date}, with pass true",
        f"Add or correct it; its exact title is '{report.name}'.",
        each="gmd:dataQualityInfo[1]/*[gmd:report]",
        test=f"""gmd:report/*/gmd:result/*[normalize-space(gmd:specification/*/gmd:title/*) = '{report.name}']
            [starts-with(normalize-space(gmd:specification/*/gmd:date/*/gmd:date/*), '{report.date}')]
            [normalize-space(gmd:pass/*) = 'true' or normalize-space(gmd:pass/*) = '1']""",
        since=12,
    )


_THESAURI = {
    "SDN_ParameterDiscoveryCode": "P02",
    "SDN_DeviceCategoryCode": "L05",
    "SDN_PlatformCategoryCode": "L06",
    "SDN_EDMERPCode": "EDMERP",
}
_UNIT = "Write the unit like https://www.seadatanet.org/urnurl/SDN:P06::ULAA."
_IS_NUMBER = "string(number(translate(., '+', ''))) != 'NaN'"
_LISTED_TYPE = f"gmd:dataType/{CODE}[. = 'codelist' or . = 'enumeration' or . = 'codelistElement']"

# fmt: off
REQUIREMENTS = [
    # The record
    record("urn-prefix", "fileIdentifier must start with urn:SDN:CDI:",
           "Put urn:SDN:CDI:LOCAL: before the id; `cdi repair` does.",
           each="gmd:fileIdentifier/*[normalize-space()]", test="starts-with(normalize-space(), 'urn:SDN:CDI:')",
           shows="."),
    coded("metadata-language", ROOT, "language", "gmd:LanguageCode", "eng"),
    coded("metadata-character-set", ROOT, "characterSet", "gmd:MD_CharacterSetCode", "utf8"),
    coded("hierarchy-level", ROOT, "hierarchyLevel", "gmd:MD_ScopeCode", "dataset"),
    coded("hierarchy-level-name", ROOT, "hierarchyLevelName", "sdn:SDN_HierarchyLevelNameCode", "CDI"),
    one("one-contact", ROOT, "contact"),
    record("contact-role", "The metadata contact's role must be pointOfContact", "Correct it.",
           each="gmd:contact/*/gmd:role", test=f"{CODE} = 'pointOfContact'", shows=CODE),
    record("standard-name", "metadataStandardName must be 'ISO 19115/SeaDataNet profile'", "Correct it.",
           test="normalize-space(gmd:metadataStandardName/*) = 'ISO 19115/SeaDataNet profile'",
           at="gmd:metadataStandardName", shows="gmd:metadataStandardName/*"),
    some("standard-version", ROOT, "metadataStandardVersion", content=""),
    some("reference-system", ROOT, "referenceSystemInfo", since=12, content=""),
    some("extension-info", ROOT, "metadataExtensionInfo", content=""),
    one("one-identification", ROOT, "identificationInfo"),
    one("one-distribution", ROOT, "distributionInfo"),
    one("one-data-quality", ROOT, "dataQualityInfo"),

    # The dataset
    one("one-point-of-contact", DATASET, "pointOfContact"),
    some("keywords", DATASET, "descriptiveKeywords"),
    some("extent", DATASET, "extent"),
    coded("dataset-language", DATASET, "language", "gmd:LanguageCode", "eng"),
    coded("dataset-character-set", DATASET, "characterSet", "gmd:MD_CharacterSetCode", "utf8"),
    dataset("topic-category", "There must be exactly one topicCategory: oceans", "Correct it.",
            test="count(gmd:topicCategory) = 1 and normalize-space(gmd:topicCategory) = 'oceans'",
            at="gmd:topicCategory[last()]", shows="gmd:topicCategory[normalize-space() != 'oceans']"),
    dataset("access-restriction", "The dataset must have an access restriction",
            "Add MD_LegalConstraints with a gmx:Anchor to an L08 term, such as CB for CC BY 4.0.",
            test="gmd:resourceConstraints/*/gmd:otherConstraints/gmx:Anchor[contains(@xlink:href, 'SDN:L08')]",
            at="gmd:resourceConstraints"),
    dataset("bounding-box", "The dataset must have a bounding box",
            "Add an EX_GeographicBoundingBox; for a station, west equals east and south equals north.",
            each="self::*[gmd:extent/*]", test="gmd:extent/*/gmd:geographicElement/gmd:EX_GeographicBoundingBox"
            " or gmd:extent/*[not(gmd:geographicElement/*)]", at="gmd:extent"),
    dormant("representation-type", "The dataset should have a spatialRepresentationType", "Add it: often textTable.",
            test="gmd:spatialRepresentationType"),
    dormant("one-creation-date", "The citation should have at most one creation date", "Remove the others.",
            each="gmd:citation/*", test=f"count(gmd:date/*[gmd:dateType/{CODE} = 'creation']) <= 1"),
    dormant("citation-identifier", "The citation should have an identifier", "Repeat the fileIdentifier there.",
            each="gmd:citation/*", test="gmd:identifier"),
    dormant("gemet-keyword", "One keyword should come from the GEMET thesaurus",
            "Add the INSPIRE theme 'Oceanographic geographical features'.",
            each=f"self::*[{KEYWORDS}]", test=f"{KEYWORDS}/gmd:thesaurusName/*/gmd:title[contains(., 'GEMET')]",
            at=KEYWORDS),

    # Keywords
    dataset("keyword-kind", "A keyword must be a plain string, or a P02, L05, L06, L22 or EDMERP code",
            "Use one of those elements.", each=f"{KEYWORDS}/gmd:keyword/*", shows="name()",
            test=" or ".join(["self::gco:CharacterString", "self::sdn:SDN_SeaVoxDeviceCatalogueCode",
                              *(f"self::sdn:{element}" for element in _THESAURI)])),
    dataset("parameters", "A keyword group of type parameter must give a P02 code", "Add what was measured.",
            each=f"self::*[{KEYWORDS}]", at=KEYWORDS,
            test=f"{KEYWORDS}[gmd:keyword/sdn:SDN_ParameterDiscoveryCode]/gmd:type/{CODE} = 'parameter'"),
    dataset("platform-class", "A keyword group of type platform_class must give an L06 code",
            "Add the platform; 0 is unknown.", each=f"self::*[{KEYWORDS}]", at=KEYWORDS,
            test=f"{KEYWORDS}[gmd:keyword/sdn:SDN_PlatformCategoryCode]/gmd:type/{CODE} = 'platform_class'"),
    dataset("thesaurus", "A group of P02, L05, L06 or EDMERP codes must cite that list as its thesaurus",
            "Give the list's name as alternateTitle, and an identifier like https://www.seadatanet.org/urnurl/SDN:P02.",
            each=KEYWORDS, at="gmd:thesaurusName",
            test=" and ".join(f"(not(gmd:keyword/sdn:{element}) or {cites('gmd:thesaurusName/*', name)})"
                              for element, name in _THESAURI.items())),

    # Resolution and reference system
    must("distance-unit", "A spatial resolution must be a distance with a P06 unit", _UNIT, on="gmd:MD_Resolution",
         test=address_of("gmd:distance/*/@uom", "P06:"), at="gmd:distance/*", shows="gmd:distance/*/@uom"),
    must("dimension-unit", "A dimension must have a resolution: a gco:Measure with a P06 unit", _UNIT,
         on="gmd:MD_Dimension", test=address_of("gmd:resolution/gco:Measure/@uom", "P06:"),
         at="gmd:resolution/*", shows="gmd:resolution/*/@uom"),
    one("one-geometry-type", "gmd:MD_VectorSpatialRepresentation", "geometricObjects"),
    must("crs-code", "A reference system's code must be an SDN_CRSCode", "Use an L10 code, such as 4326.",
         on="gmd:RS_Identifier", each="self::*[parent::gmd:referenceSystemIdentifier]/gmd:code",
         test="sdn:SDN_CRSCode", shows="*"),
    # The official rule misspells its element, and has never run.
    must("crs-authority", "A reference system should cite L10 as its authority",
         "Give L10 as alternateTitle, and https://www.seadatanet.org/urnurl/SDN:L10 as identifier.",
         on="gmd:RS_Identifier", each="self::*[parent::gmd:referenceSystemIdentifier]",
         test=cites("gmd:authority/*", "L10"), severity=Severity.WARNING),

    # Cruises, stations and identifiers
    dataset("aggregate", "A cruise or station must have a name or an identifier, and an initiativeType",
            "Add what is missing.", each="gmd:aggregationInfo/*",
            test="(gmd:aggregateDataSetName or gmd:aggregateDataSetIdentifier) and gmd:initiativeType"),
    dataset("aggregate-name", "A cruise's or station's name must have a title, an alternateTitle and a date",
            "Add what is missing; the alternateTitle is its id.",
            each="gmd:aggregationInfo/*/gmd:aggregateDataSetName/*",
            test="gmd:title and gmd:alternateTitle and gmd:date"),
    dataset("one-station", "At most one aggregate may have the associationType source",
            "Make a record for each station.", each=f"gmd:aggregationInfo[*/gmd:associationType/{CODE} = 'source'][2]",
            test="false()"),
    must("identifier-code", "An identifier's code must be a plain string, an EDMED code or a CSR code",
         "Use one of those elements.", on="gmd:MD_Identifier", each="gmd:code/*", shows="name()",
         test="self::gco:CharacterString or self::sdn:SDN_EDMEDCode or self::sdn:SDN_CSRCode"),
    must("identifier-kind", "An identifier must be an MD_Identifier", "Replace the RS_Identifier.",
         on="gmd:RS_Identifier", test="not(parent::gmd:identifier or parent::gmd:geographicIdentifier)"),

    # Constraints and quality
    some("use-limitation", "gmd:MD_Constraints", "useLimitation", since=12, content=""),
    must("other-constraints", "Legal constraints must have otherConstraints, or a code other than otherRestrictions",
         "Add the access restriction.", on="gmd:MD_LegalConstraints",
         test=f"gmd:otherConstraints or gmd:accessConstraints/{CODE} != 'otherRestrictions'"),
    record("quality-report", "Data quality must have a report", "Add the two INSPIRE conformance reports.",
           each="gmd:dataQualityInfo/*", test="gmd:report"),
    record("lineage", "Data quality must have a lineage with a statement", "Say how the data were checked.",
           each="gmd:dataQualityInfo/*", test="gmd:lineage/*/gmd:statement", at="gmd:lineage"),
    conformance("inspire-metadata-report", "1205/2008"),
    conformance("inspire-interoperability-report", "1089/2010"),

    # Distribution
    some("format", "gmd:MD_Distribution", "distributionFormat"),
    one("one-distributor", "gmd:MD_Distribution", "distributor"),
    some("transfer-options", "gmd:MD_Distribution", "transferOptions"),
    some("online-resource", "gmd:MD_DigitalTransferOptions", "onLine"),
    must("format-code", "A format's name must be an SDN_FormatNameCode", "Use an L24 code, such as ODV.",
         on="gmd:MD_Format", each="gmd:name", test="sdn:SDN_FormatNameCode", shows="*"),
    must("url-scheme", "A link must start with http://, https:// or ftp://", "Give the whole address.",
         on="gmd:URL", each="self::*[normalize-space()]", shows=".",
         test=" or ".join(f"starts-with(normalize-space(), '{scheme}://')" for scheme in ("https", "http", "ftp"))),

    # Extent
    some("geographic-extent", "gmd:EX_Extent", "geographicElement"),
    some("temporal-extent", "gmd:EX_Extent", "temporalElement"),
    extent("extent-type", "A box or bounding polygon must not have an extentTypeCode", "Remove it.",
           each="gmd:geographicElement/*[not(self::gmd:EX_GeographicDescription)]/gmd:extentTypeCode", test="false()"),
    extent("two-decimals", "A box coordinate must have at least two decimals", "Add zeros; `cdi repair` does.",
           each=f"gmd:geographicElement/gmd:EX_GeographicBoundingBox/*/gco:Decimal[{_IS_NUMBER}]",
           test="string-length(substring-after(normalize-space(), '.')) >= 2", shows=".", since=12),
    extent("time-period", "A temporal extent must be a gml:TimePeriod with beginPosition and endPosition",
           "For one moment, make the two equal.", each="gmd:temporalElement",
           test="*/gmd:extent/gml:TimePeriod[normalize-space(gml:beginPosition) and normalize-space(gml:endPosition)]"),
    extent("vertical-datum", "A vertical extent must have an L11 datum",
           "Write its identifier like https://www.seadatanet.org/urnurl/SDN:L11::D08; UKN is unknown.",
           each="gmd:verticalElement/*/gmd:verticalCRS",
           test=address_of("*/gml:verticalDatum/*/gml:identifier", "L11:"),
           at="*/gml:verticalDatum/*/gml:identifier", shows="*/gml:verticalDatum/*/gml:identifier"),
    extent("depth-unit", "The vertical axis must have the unit metres", "Convert the depths, and set gml:uom.",
           each="gmd:verticalElement/*/gmd:verticalCRS/*/gml:verticalCS/*/gml:axis/*", test="@gml:uom = 'metres'",
           shows="@gml:uom"),

    # Parties
    party("party-name", "A party must have a person's or an organisation's name", "Add its organisationName.",
          test="gmd:organisationName or gmd:individualName"),
    party("party-edmo", "A party's organisation must be an SDN_EDMOCode, except in additionalDocumentation",
          "Look it up in EDMO.", each="gmd:organisationName",
          test="sdn:SDN_EDMOCode or ancestor::sdn:additionalDocumentation", shows="*"),
    party("contact-info", "A party must have exactly one contactInfo", "Add it, with an e-mail address.",
          test="count(gmd:contactInfo) = 1"),
    party("address", "A contact must have an address", "Add it, with an e-mail address.",
          each="gmd:contactInfo/*", test="gmd:address"),
    party("e-mail", "An address must have an electronicMailAddress", "Add it, with a gco:nilReason if it is unknown.",
          each="gmd:contactInfo/*/gmd:address/*", test="gmd:electronicMailAddress"),
    party("country-code", "A country must be an SDN_CountryCode", "Use a C32 code, such as NO.",
          each="gmd:contactInfo/*/gmd:address/*/gmd:country/*", test="self::sdn:SDN_CountryCode", shows="."),

    # Descriptions of extensions
    some("extension-resource", "gmd:MD_MetadataExtensionInformation", "extensionOnLineResource", content=""),
    extended("extended-name", "An extended element must have a domainCode if it is a codelistElement, else a shortName",
             "Add it.", test=f"gmd:dataType/{CODE} = 'codelistElement' and gmd:domainCode"
             f" or not(gmd:dataType/{CODE} = 'codelistElement') and gmd:shortName"),
    extended("extended-condition", "An extended element that is conditional must have a condition", "Add it.",
             test="gmd:condition or normalize-space(gmd:obligation) != 'conditional'"),
    extended("extended-domain", "An extended element that is no list or list entry must have an obligation, "
             "a maximumOccurrence and a domainValue", "Add what is missing.",
             test=f"{_LISTED_TYPE} or gmd:obligation and gmd:maximumOccurrence and gmd:domainValue"),

    # Beyond the official set
    dataset("title", "The dataset must have a citation with a title", "Add it.",
            test="gmd:citation/*/gmd:title/*", at="gmd:citation", official=False),
    dataset("one-period", "The dataset must have only one period", "Give the earliest start and the latest end.",
            each="self::*[count(gmd:extent/*/gmd:temporalElement) > 1]", test="false()",
            at="(gmd:extent/*/gmd:temporalElement)[2]", official=False),
    extent("geometry-kind", "Positions must form a gml:LineString or a gml:Polygon's ring",
           "Write a track as a MultiCurve of LineStrings, and a station as a box alone.",
           each="gmd:geographicElement/*/gmd:polygon//*[self::gml:posList or self::gml:pos or self::gml:coordinates]",
           test="parent::gml:LineString or parent::gml:LinearRing/parent::*/parent::gml:Polygon", shows="name(..)",
           official=False),
    dataset("originator", "The citation must name an originator",
            "Add a citedResponsibleParty with the role originator.", each="gmd:citation/*",
            test=f"gmd:citedResponsibleParty/*/gmd:role/{CODE} = 'originator'", official=False),
    dataset("custodian-role", "The dataset's pointOfContact must have the role custodian", "Correct it.",
            each="gmd:pointOfContact/*/gmd:role", test=f"{CODE} = 'custodian'", shows=CODE, official=False),
    dataset("revision-date", "The citation should have a revision date", "Add it: a harvest selects by it.",
            each="gmd:citation/*", test=f"gmd:date/*[gmd:dateType/{CODE} = 'revision']/gmd:date/*",
            severity=Severity.WARNING, official=False),
    dataset("cruise", "The dataset should name its cruise or campaign",
            "Add an aggregate with a name and the initiativeType campaign.",
            test=f"gmd:aggregationInfo/*[gmd:aggregateDataSetName]/gmd:initiativeType/{CODE} = 'campaign'",
            severity=Severity.WARNING, official=False),
]
# fmt: on
