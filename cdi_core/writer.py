"""From a record's fields to profile 13 XML."""

from decimal import Decimal
from itertools import zip_longest

from lxml import etree

from cdi_core.code_lists import LIST_OF_ELEMENT, TERM_ADDRESS
from cdi_core.geometry import Area, Position, Track
from cdi_core.record import (
    HORIZONTAL,
    URN_PREFIX,
    Activity,
    Depths,
    Link,
    Organisation,
    QualityReport,
    Record,
    Term,
)
from cdi_core.times import IsoTime
from cdi_core.xml import NAMESPACES, Element, qualified

PROFILE = "13.0.0"
_SCHEMAS = "https://schemas.seadatanet.org/Standards-Software/Metadata-formats"
_CODE_LISTS = "https://vocab.nerc.ac.uk/isoCodelists/sdnCodelists"
_EDMO_LISTS = "https://edmo.seadatanet.org/isocodelists/edmo-edmerp-codelists.xml"
_CATALOGUES = {
    "EDMO": _EDMO_LISTS,
    "EDMERP": _EDMO_LISTS,
    "CSR": "https://csr.seadatanet.org/isoCodelists/csrCodeList.xml",
    "EDMED": f"{_CODE_LISTS}/edmedCodeList.xml",
}
_LIST_TITLES = {
    "P02": "SeaDataNet Parameter Discovery Vocabulary",
    "L05": "SeaDataNet device categories",
    "L22": "SeaVoX Device Catalogue",
    "L06": "SeaVoX Platform Categories",
    "L10": "SeaDataNet geographic co-ordinate reference frames",
    "EDMERP": "European Directory of Marine Environmental Research Projects",
}
_DIRECTIVE = "implementing Directive 2007/2/EC of the European Parliament and of the Council as regards"
# The profile demands both reports, by these exact titles.
INSPIRE_REPORTS = tuple(
    QualityReport(f"COMMISSION REGULATION {act} {_DIRECTIVE} {subject}", date, "See the regulation", True)
    for act, subject, date in [
        ("(EC) No 1205/2008 of 3 December 2008", "metadata", "2008-12-04"),
        (
            "(EU) No 1089/2010 of 23 November 2010",
            "interoperability of spatial data sets and services",
            "2010-12-08",
        ),
    ]
)
_UNKNOWN = {"gco:nilReason": "unknown"}


def write(record: Record) -> bytes:
    """A required element whose field is empty is marked as unknown. The INSPIRE reports are added if absent."""
    root = etree.Element(qualified("gmd:MD_Metadata"), nsmap=NAMESPACES)
    root.set(qualified("xsi:schemaLocation"), f"{NAMESPACES['sdn']} {_SCHEMAS}/SDN_CDI_ISO19139_{PROFILE}.xsd")
    _string(root, "gmd:fileIdentifier", URN_PREFIX + record.local_id)
    _language(root)
    _iso_code(root, "gmd:hierarchyLevel", "MD_ScopeCode", "dataset")
    _term(root, "gmd:hierarchyLevelName", "SDN_HierarchyLevelNameCode", Term("CDI", "Common Data Index record"))
    _party(root, "gmd:contact", record.author, "pointOfContact")
    _time(root, "gmd:dateStamp", record.metadata_date)
    _string(root, "gmd:metadataStandardName", "ISO 19115/SeaDataNet profile")
    _string(root, "gmd:metadataStandardVersion", "1.0")
    _representation(root, record)
    if record.horizontal_datum:
        system = "gmd:referenceSystemInfo/gmd:MD_ReferenceSystem/gmd:referenceSystemIdentifier/gmd:RS_Identifier"
        identifier = _add(root, system)
        _list_citation(identifier, "gmd:authority", "L10")
        _term(identifier, "gmd:code", "SDN_CRSCode", record.horizontal_datum)
    _add(root, "gmd:metadataExtensionInfo", None, {"xlink:href": f"{_SCHEMAS}/cdiExtensionInformation.xml"})
    _identification(root, record)
    _distribution(root, record)
    _quality(root, record)
    etree.indent(root, "    ")
    return etree.tostring(root, xml_declaration=True, encoding="UTF-8") + b"\n"


def _add(parent: Element, path: str, text: str | None = None, attributes: dict[str, str] | None = None) -> Element:
    """Appends a chain of elements and returns the innermost."""
    for name in path.split("/"):
        parent = etree.SubElement(parent, qualified(name))
    parent.text = text
    for name, value in (attributes or {}).items():
        parent.set(qualified(name), value)
    return parent


def _value(parent: Element, path: str, kind: str, value: str | None) -> None:
    if value:
        _add(parent, f"{path}/{kind}", value)
    else:
        _add(parent, path, None, _UNKNOWN)


def _string(parent: Element, path: str, value: str) -> None:
    _value(parent, path, "gco:CharacterString", value)


def _optional_strings(parent: Element, **values: str) -> None:
    for name, value in values.items():
        if value:
            _string(parent, f"gmd:{name}", value)


def _time(parent: Element, path: str, value: IsoTime | None) -> None:
    _value(parent, path, "gco:DateTime" if value and "T" in value else "gco:Date", value)


def _decimal(value: float) -> str:
    """Exact, without an exponent, and with the two decimals that the profile asks of coordinates."""
    whole, _, fraction = format(Decimal(repr(value)), "f").partition(".")
    return f"{whole}.{fraction:0<2}"


def _iso_code(parent: Element, path: str, element: str, code: str) -> None:
    address = f"{_CODE_LISTS}/gmxCodeLists.xml#{element}"
    attributes = {"codeList": address, "codeListValue": code, "codeSpace": "ISOTC211/19115"}
    _add(parent, f"{path}/gmd:{element}", code, attributes)


def _term(parent: Element, path: str, element: str, term: Term) -> None:
    catalogue = _CATALOGUES.get(LIST_OF_ELEMENT[element], f"{_CODE_LISTS}/cdicsrCodeList.xml")
    attributes = {"codeList": f"{catalogue}#{element}", "codeListValue": term.code, "codeSpace": "SeaDataNet"}
    _add(parent, f"{path}/sdn:{element}", term.label or term.code, attributes)


def _language(parent: Element) -> None:
    _iso_code(parent, "gmd:language", "LanguageCode", "eng")
    _iso_code(parent, "gmd:characterSet", "MD_CharacterSetCode", "utf8")


def _citation(
    parent: Element, path: str, title: str, alternate: str, date: IsoTime | None, date_type: str = "revision"
) -> Element:
    citation = _add(parent, f"{path}/gmd:CI_Citation")
    _string(citation, "gmd:title", title)
    _optional_strings(citation, alternateTitle=alternate)
    dated = _add(citation, "gmd:date/gmd:CI_Date")
    _time(dated, "gmd:date", date)
    _iso_code(dated, "gmd:dateType", "CI_DateTypeCode", date_type)
    return citation


def _list_citation(parent: Element, path: str, name: str) -> None:
    citation = _citation(parent, path, _LIST_TITLES[name], name, None)
    _string(citation, "gmd:identifier/gmd:MD_Identifier/gmd:code", TERM_ADDRESS + name)


def _party(parent: Element, path: str, organisation: Organisation | None, role: str) -> None:
    if organisation is None:
        return
    party = _add(parent, f"{path}/gmd:CI_ResponsibleParty")
    if organisation.edmo_code is None:
        _string(party, "gmd:organisationName", organisation.name)
    else:
        _term(
            party,
            "gmd:organisationName",
            "SDN_EDMOCode",
            Term(str(organisation.edmo_code), organisation.name),
        )
    contact = _add(party, "gmd:contactInfo/gmd:CI_Contact")
    if organisation.phone or organisation.fax:
        phone = _add(contact, "gmd:phone/gmd:CI_Telephone")
        _optional_strings(phone, voice=organisation.phone, facsimile=organisation.fax)
    address = _add(contact, "gmd:address/gmd:CI_Address")
    _optional_strings(
        address,
        deliveryPoint=organisation.street,
        city=organisation.city,
        postalCode=organisation.postal_code,
    )
    if organisation.country:
        _term(address, "gmd:country", "SDN_CountryCode", organisation.country)
    _string(address, "gmd:electronicMailAddress", organisation.email)
    if organisation.website:
        _add(contact, "gmd:onlineResource/gmd:CI_OnlineResource/gmd:linkage/gmd:URL", organisation.website)
    _iso_code(party, "gmd:role", "CI_RoleCode", role)


def _measure(parent: Element, path: str, value: float, unit: str) -> None:
    _add(parent, path, repr(value), {"uom": f"{TERM_ADDRESS}P06::{unit}"})


def _representation(root: Element, record: Record) -> None:
    if record.geometry_type:
        vector = _add(root, "gmd:spatialRepresentationInfo/gmd:MD_VectorSpatialRepresentation")
        objects = _add(vector, "gmd:geometricObjects/gmd:MD_GeometricObjects")
        _iso_code(objects, "gmd:geometricObjectType", "MD_GeometricObjectTypeCode", record.geometry_type)
    if not (axes := [resolution for resolution in record.resolutions if resolution.dimension != HORIZONTAL]):
        return
    grid = _add(root, "gmd:spatialRepresentationInfo/gmd:MD_GridSpatialRepresentation")
    _add(grid, "gmd:numberOfDimensions/gco:Integer", str(len(axes)))
    for axis in axes:
        dimension = _add(grid, "gmd:axisDimensionProperties/gmd:MD_Dimension")
        _iso_code(dimension, "gmd:dimensionName", "MD_DimensionNameTypeCode", axis.dimension)
        _add(dimension, "gmd:dimensionSize/gco:Integer", "1")
        _measure(dimension, "gmd:resolution/gco:Measure", axis.value, axis.unit)
    _iso_code(grid, "gmd:cellGeometry", "MD_CellGeometryCode", "point")
    _add(grid, "gmd:transformationParameterAvailability/gco:Boolean", "false")


def _identification(root: Element, record: Record) -> None:
    iso_type = {"gco:isoType": "MD_DataIdentification_Type"}
    dataset = _add(root, "gmd:identificationInfo/sdn:SDN_DataIdentification", None, iso_type)
    citation = _citation(dataset, "gmd:citation", record.title, record.dataset_id, record.revision_date)
    _string(citation, "gmd:identifier/gmd:MD_Identifier/gmd:code", URN_PREFIX + record.local_id)
    for originator in record.originators:
        _party(citation, "gmd:citedResponsibleParty", originator, "originator")
    _string(dataset, "gmd:abstract", record.abstract)
    _party(dataset, "gmd:pointOfContact", record.custodian, "custodian")
    _keywords(dataset, record)
    _string(dataset, "gmd:resourceConstraints/gmd:MD_Constraints/gmd:useLimitation", "Not applicable")
    for term in record.access:
        legal = _add(dataset, "gmd:resourceConstraints/gmd:MD_LegalConstraints")
        _iso_code(legal, "gmd:accessConstraints", "MD_RestrictionCode", "otherRestrictions")
        _add(
            legal,
            "gmd:otherConstraints/gmx:Anchor",
            term.label,
            {"xlink:href": f"{TERM_ADDRESS}L08::{term.code}"},
        )
    _aggregates(dataset, record)
    _iso_code(dataset, "gmd:spatialRepresentationType", "MD_SpatialRepresentationTypeCode", "textTable")
    for resolution in record.resolutions:
        if resolution.dimension == HORIZONTAL:
            distance = "gmd:spatialResolution/gmd:MD_Resolution/gmd:distance/gco:Distance"
            _measure(dataset, distance, resolution.value, resolution.unit)
    _language(dataset)
    _add(dataset, "gmd:topicCategory/gmd:MD_TopicCategoryCode", "oceans")
    _extent(_add(dataset, "gmd:extent/gmd:EX_Extent"), record)


def _keywords(dataset: Element, record: Record) -> None:
    theme = _add(dataset, "gmd:descriptiveKeywords/gmd:MD_Keywords")
    _string(theme, "gmd:keyword", "Oceanographic geographical features")
    _iso_code(theme, "gmd:type", "MD_KeywordTypeCode", "theme")
    _citation(theme, "gmd:thesaurusName", "GEMET - INSPIRE themes, version 1.0", "", "2008-06-01", "publication")
    for kind, element, terms in [
        ("parameter", "SDN_ParameterDiscoveryCode", record.parameters),
        ("instrument", "SDN_DeviceCategoryCode", record.instruments),
        ("sensor_model", "SDN_SeaVoxDeviceCatalogueCode", record.device_models),
        (
            "platform_class",
            "SDN_PlatformCategoryCode",
            (record.platform_class,) if record.platform_class else (),
        ),
        ("project", "SDN_EDMERPCode", record.projects),
    ]:
        if terms:
            group = _add(dataset, "gmd:descriptiveKeywords/gmd:MD_Keywords")
            for term in terms:
                _term(group, "gmd:keyword", element, term)
            _iso_code(group, "gmd:type", "MD_KeywordTypeCode", kind)
            _list_citation(group, "gmd:thesaurusName", LIST_OF_ELEMENT[element])


def _aggregates(dataset: Element, record: Record) -> None:
    # The first cruise report belongs to the cruise's own aggregate.
    for cruise, report in zip_longest([record.cruise] if record.cruise else [], record.cruise_reports):
        _aggregate(dataset, "largerWorkCitation", "campaign", cruise, "SDN_CSRCode", report)
    if record.station:
        _aggregate(dataset, "source", "operation", record.station)
    for entry in record.edmed_entries:
        _aggregate(dataset, "largerWorkCitation", "campaign", None, "SDN_EDMEDCode", entry)


def _aggregate(
    dataset: Element,
    association: str,
    initiative: str,
    activity: Activity | None,
    element: str = "",
    reference: Term | None = None,
) -> None:
    aggregate = _add(dataset, "gmd:aggregationInfo/gmd:MD_AggregateInformation")
    if activity:
        _citation(aggregate, "gmd:aggregateDataSetName", activity.name, activity.id, activity.date)
    if reference:
        _term(aggregate, "gmd:aggregateDataSetIdentifier/gmd:MD_Identifier/gmd:code", element, reference)
    _iso_code(aggregate, "gmd:associationType", "DS_AssociationTypeCode", association)
    _iso_code(aggregate, "gmd:initiativeType", "DS_InitiativeTypeCode", initiative)


def _extent(extent: Element, record: Record) -> None:
    for box in record.boxes:
        element = _add(extent, "gmd:geographicElement/gmd:EX_GeographicBoundingBox")
        _add(element, "gmd:westBoundLongitude/gco:Decimal", _decimal(box.west))
        _add(element, "gmd:eastBoundLongitude/gco:Decimal", _decimal(box.east))
        _add(element, "gmd:southBoundLatitude/gco:Decimal", _decimal(box.south))
        _add(element, "gmd:northBoundLatitude/gco:Decimal", _decimal(box.north))
    polygon = "gmd:geographicElement/gmd:EX_BoundingPolygon/gmd:polygon"
    if record.tracks:
        curves = _add(extent, f"{polygon}/gml:MultiCurve", None, {"gml:id": "tracks"})
        for number, track in enumerate(record.tracks, 1):
            line = _shape(curves, "gml:curveMember/gml:LineString", f"track-{number}", track)
            _positions(line, "gml:posList", track.positions)
    if record.areas:
        surfaces = _add(extent, f"{polygon}/gml:MultiSurface", None, {"gml:id": "areas"})
        for number, area in enumerate(record.areas, 1):
            surface = _shape(surfaces, "gml:surfaceMember/gml:Polygon", f"area-{number}", area)
            _positions(surface, "gml:exterior/gml:LinearRing/gml:posList", area.exterior)
            for hole in area.holes:
                _positions(surface, "gml:interior/gml:LinearRing/gml:posList", hole)
    temporal = _add(extent, "gmd:temporalElement/gmd:EX_TemporalExtent/gmd:extent")
    period = _add(temporal, "gml:TimePeriod", None, {"gml:id": "period"})
    for name, time in [("gml:beginPosition", record.start), ("gml:endPosition", record.end)]:
        _add(period, name, time, None if time else {"indeterminatePosition": "unknown"})
    if record.depths:
        _depths(_add(extent, "gmd:verticalElement/gmd:EX_VerticalExtent"), record.depths)


def _shape(parent: Element, path: str, gml_id: str, shape: Track | Area) -> Element:
    element = _add(parent, path, None, {"gml:id": gml_id})
    for name, value in [("gml:description", shape.description), ("gml:name", shape.name)]:
        if value:
            _add(element, name, value)
    return element


def _positions(parent: Element, path: str, positions: tuple[Position, ...]) -> None:
    _add(parent, path, " ".join(f"{longitude!r} {latitude!r}" for longitude, latitude in positions))


def _depths(vertical: Element, depths: Depths) -> None:
    for name, depth in [("gmd:minimumValue", depths.minimum), ("gmd:maximumValue", depths.maximum)]:
        _value(vertical, name, "gco:Real", None if depth is None else repr(depth))
    if depths.datum is None and depths.water_depth is None:
        _add(vertical, "gmd:verticalCRS", None, _UNKNOWN)
        return
    crs = _definition(vertical, "gmd:verticalCRS/gml:VerticalCRS", "vertical-crs")
    _add(crs, "gml:scope", "not known")
    system = _definition(crs, "gml:verticalCS/gml:VerticalCS", "vertical-cs")
    axis = _definition(system, "gml:axis/gml:CoordinateSystemAxis", "vertical-axis")
    axis.set(qualified("gml:uom"), "metres")
    _add(axis, "gml:axisAbbrev", "Z")
    # CDI records say "up" although their depths are positive.
    _add(axis, "gml:axisDirection", "up", {"codeSpace": "SeaDataNet"})
    if depths.water_depth is not None:
        _add(axis, "gml:maximumValue", repr(depths.water_depth))
    term = depths.datum or Term("UKN", "unknown")
    address = f"{TERM_ADDRESS}L11::{term.code}"
    datum = _definition(crs, "gml:verticalDatum/gml:VerticalDatum", "vertical-datum", address)
    _add(datum, "gml:name", term.label or term.code)
    _add(datum, "gml:scope", "not known")


def _definition(parent: Element, path: str, gml_id: str, identifier: str = "") -> Element:
    element = _add(parent, path, None, {"gml:id": gml_id})
    _add(element, "gml:identifier", identifier or gml_id, {"codeSpace": "SeaDataNet"})
    return element


def _distribution(root: Element, record: Record) -> None:
    distribution = _add(root, "gmd:distributionInfo/gmd:MD_Distribution")
    for offered in record.formats:
        element = _add(distribution, "gmd:distributionFormat/gmd:MD_Format")
        _term(element, "gmd:name", "SDN_FormatNameCode", offered.name)
        _string(element, "gmd:version", offered.version)
    contact = "gmd:distributor/gmd:MD_Distributor/gmd:distributorContact"
    _party(distribution, contact, record.distributor, "distributor")
    for link in record.links:
        _link(_add(distribution, "gmd:transferOptions/gmd:MD_DigitalTransferOptions"), link)


def _link(options: Element, link: Link) -> None:
    if link.size_mb is not None:
        _add(options, "gmd:transferSize/gco:Real", repr(link.size_mb))
    resource = _add(options, "gmd:onLine/gmd:CI_OnlineResource")
    _value(resource, "gmd:linkage", "gmd:URL", link.url)
    _optional_strings(resource, protocol=link.protocol, description=link.reference)
    if link.method:
        _iso_code(resource, "gmd:function", "CI_OnLineFunctionCode", link.method)


def _quality(root: Element, record: Record) -> None:
    quality = _add(root, "gmd:dataQualityInfo/gmd:DQ_DataQuality")
    _iso_code(quality, "gmd:scope/gmd:DQ_Scope/gmd:level", "MD_ScopeCode", "dataset")
    named = {report.name for report in record.quality_reports}
    for report in [
        *record.quality_reports,
        *(report for report in INSPIRE_REPORTS if report.name not in named),
    ]:
        result = _add(quality, "gmd:report/gmd:DQ_DomainConsistency/gmd:result/gmd:DQ_ConformanceResult")
        _citation(result, "gmd:specification", report.name, "", report.date, "publication")
        _string(result, "gmd:explanation", report.comment)
        _value(result, "gmd:pass", "gco:Boolean", None if report.passed is None else str(report.passed).lower())
    _string(quality, "gmd:lineage/gmd:LI_Lineage/gmd:statement", record.lineage)
