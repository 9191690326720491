"""For each rule, a record that breaks it and no other."""

import re

import pytest
from msgspec.structs import replace

from cdi_core.errors import CdiError
from cdi_core.geometry import Area, Box, Track
from cdi_core.raw import RawRecord
from cdi_core.record import Activity, Depths, Resolution, Term
from cdi_core.writer import write
from cdi_core.xml import qualified
from tests import samples
from tests.samples import edited, line_of, xml
from tests.validation.checking import (
    CHECKER,
    VOCABULARIES,
    after,
    attribute,
    before,
    changed,
    code,
    findings,
    holding,
    text,
    twice,
    without,
    without_all,
)
from validation.check import RULES

GOOD = xml(resolutions=(Resolution("time", 1, "UMIN"), Resolution("horizontal", 1, "ULAA")))
DATASET = "sdn:SDN_DataIdentification"
STRING = "<gco:CharacterString>text</gco:CharacterString>"
SQUARE = ((1, 1), (3, 1), (3, 3), (1, 3), (1, 1))


def bad(*edits):
    return changed(GOOD, *edits)


def iso(field, element, value):
    return f'<{field}><{element} codeList="x" codeListValue="{value}">{value}</{element}></{field}>'


def strings(*fields):
    return "".join(f"<{field}>{STRING}</{field}>" for field in fields)


def extension(inner):
    link = "<CI_OnlineResource><linkage><URL>https://example.org/</URL></linkage></CI_OnlineResource>"
    whole = f"<extensionOnLineResource>{link}</extensionOnLineResource>{inner}"
    return holding(
        "gmd:metadataExtensionInfo", f"<MD_MetadataExtensionInformation>{whole}</MD_MetadataExtensionInformation>"
    )


def extended(data_type, name="", obligation=""):
    obligation = obligation and f"<obligation><MD_ObligationCode>{obligation}</MD_ObligationCode></obligation>"
    parts = [strings("name", *name.split(), "definition"), obligation, iso("dataType", "MD_DatatypeCode", data_type)]
    inner = "".join([*parts, strings("parentEntity", "rule"), '<source gco:nilReason="unknown"/>'])
    wrapped = f"<MD_ExtendedElementInformation>{inner}</MD_ExtendedElementInformation>"
    return extension(f"<extendedElementInformation>{wrapped}</extendedElementInformation>")


def boxed(*sides, **changes):
    return xml(boxes=(Box(*sides),), **changes)


def track(*positions, box=(0, 5, 50, 55)):
    return boxed(*box, geometry_type="curve", tracks=(Track(positions),))


def area(*rings, box=(0, 5, 0, 5)):
    return boxed(*box, geometry_type="surface", areas=(Area(rings[0], rings[1:]),))


def keywords(kind):
    return f"gmd:descriptiveKeywords[*/gmd:type/*/@codeListValue = '{kind}']"


def report(regulation):
    return f"gmd:report[contains(., '{regulation}')]"


CREATED = f"<date><CI_Date><date><gco:Date>2001</gco:Date></date>{iso('dateType', 'CI_DateTypeCode', 'creation')}</CI_Date></date>"
CITED_ID = "gmd:citation/*/gmd:identifier"
PERIOD = "gmd:EX_TemporalExtent/gmd:extent"

BREAKS = {
    "unreadable-source": RawRecord("a.zip", unreadable="It is damaged.", gap=True),
    "unreadable-file": RawRecord.of("a.xml", bytes(10_000_001)),
    "csw-envelope": RawRecord("a.xml", GOOD, unwrapped=True),
    "xml": GOOD[:999],
    "not-cdi": b"<a/>",
    "schema": bad(without("gmd:abstract")),
    "local-id": bad(text("gmd:fileIdentifier/*", "urn:SDN:CDI:")),
    "author": bad(holding("gmd:contact/*", strings("individualName") + '<contactInfo gco:nilReason="unknown"/>' + iso("role", "CI_RoleCode", "pointOfContact"))),
    "unreadable-value": xml(start="yesterday"),
    "unknown-code": xml(access=(Term("ZZ", "secret"),)),
    "deprecated-code": xml(parameters=(Term("OLDT", "Sea temperature"),)),
    "wrong-label": xml(access=(Term("RS", "SeaDataNet licence"),)),
    "outdated-label": xml(parameters=(Term("TEMP", "Temperature in the sea"),)),
    "unchecked-code": xml(cruise_reports=(Term("1"),)),
    "urn-prefix": GOOD.replace(b"urn:SDN:CDI:LOCAL:", b""),
    "metadata-language": bad(code("/*/gmd:language", "fre")),
    "metadata-character-set": bad(code("/*/gmd:characterSet", "usAscii")),
    "hierarchy-level": bad(code("gmd:hierarchyLevel", "series")),
    "hierarchy-level-name": bad(code("gmd:hierarchyLevelName", "EDMED")),
    "one-contact": bad(twice("gmd:contact")),
    "contact-role": bad(code("gmd:contact/*/gmd:role", "custodian")),
    "standard-name": bad(text("gmd:metadataStandardName/*", "ISO 19115")),
    "standard-version": bad(without("gmd:metadataStandardVersion")),
    "reference-system": bad(without("gmd:referenceSystemInfo")),
    "extension-info": bad(without("gmd:metadataExtensionInfo")),
    "one-identification": bad(after("gmd:identificationInfo", '<identificationInfo gco:nilReason="unknown"/>')),
    "one-distribution": bad(without("gmd:distributionInfo")),
    "one-data-quality": bad(twice("gmd:dataQualityInfo")),
    "empty-element": bad(text("gmd:city/*", None)),
    "blank-element": bad(text("gmd:city/*", "\n  ")),
    "one-point-of-contact": bad(without("gmd:pointOfContact")),
    "keywords": bad(without_all(DATASET, "gmd:descriptiveKeywords")),
    "extent": bad(without(f"{DATASET}/gmd:extent")),
    "dataset-language": bad(twice(f"{DATASET}/gmd:language")),
    "dataset-character-set": bad(without(f"{DATASET}/gmd:characterSet")),
    "topic-category": bad(text("gmd:topicCategory/*", "biota")),
    "access-restriction": xml(access=()),
    "bounding-box": xml(boxes=(), tracks=(Track(SQUARE),)),
    "representation-type": bad(without("gmd:spatialRepresentationType")),
    "one-creation-date": bad(after("gmd:citation/*/gmd:date", CREATED * 2)),
    "citation-identifier": bad(without(CITED_ID)),
    "gemet-keyword": bad(without(keywords("theme"))),
    "keyword-kind": bad(holding("gmd:keyword", '<gmx:Anchor xlink:href="https://example.org/">a</gmx:Anchor>')),
    "parameters": xml(parameters=()),
    "platform-class": xml(platform_class=None),
    "thesaurus": edited(GOOD, "urnurl/SDN:L05<", "urnurl/SDN:L051<"),
    "distance-unit": bad(attribute("gco:Distance", "uom", "m")),
    "dimension-unit": bad(without("gmd:MD_Dimension/gmd:resolution")),
    "one-geometry-type": bad(twice("gmd:geometricObjects")),
    "crs-code": bad(holding("gmd:RS_Identifier/gmd:code", STRING)),
    "crs-authority": bad(without("gmd:authority")),
    "aggregate": bad(without("(//gmd:initiativeType)[2]")),
    "aggregate-name": xml(station=Activity("Station 1")),
    "one-station": bad(twice("gmd:aggregationInfo[2]")),
    "identifier-code": bad(holding(f"{CITED_ID}/*/gmd:code", '<gmx:Anchor xlink:href="urn:x">a</gmx:Anchor>')),
    "identifier-kind": bad(after(CITED_ID, f"<identifier><RS_Identifier>{strings('code')}</RS_Identifier></identifier>")),
    "use-limitation": bad(attribute("gmd:MD_Constraints", qualified("xsi:type"), "gmd:MD_SecurityConstraints_Type"), holding("gmd:MD_Constraints", '<classification gco:nilReason="unknown"/>')),
    "other-constraints": bad(twice("gmd:resourceConstraints[2]"), without("gmd:otherConstraints")),
    "quality-report": bad(without_all("gmd:DQ_DataQuality", "gmd:report")),
    "lineage": bad(without("gmd:lineage")),
    # The official check would be satisfied by the other report's "true".
    "inspire-metadata-report": bad(text(f"{report('1205/2008')}//gco:Boolean", "false")),
    "inspire-interoperability-report": bad(without(report("1089/2010"))),
    "format": xml(formats=()),
    "one-distributor": bad(twice("gmd:distributor")),
    "transfer-options": xml(links=()),
    "online-resource": bad(without("gmd:onLine")),
    "format-code": bad(holding("gmd:MD_Format/gmd:name", STRING)),
    "url-scheme": bad(text("gmd:URL", "www.example.org")),
    "geographic-extent": xml(boxes=()),
    "temporal-extent": bad(without("gmd:temporalElement")),
    "extent-type": bad(before("gmd:westBoundLongitude", "<extentTypeCode><gco:Boolean>1</gco:Boolean></extentTypeCode>")),
    "two-decimals": edited(boxed(4.5, 4.5, 52, 52), ">4.50<", ">4.5<"),
    "time-period": bad(holding(PERIOD, '<gml:TimeInstant gml:id="t"><gml:timePosition>2001</gml:timePosition></gml:TimeInstant>')),
    "vertical-datum": bad(text("gml:VerticalDatum/gml:identifier", "sea level")),
    "depth-unit": bad(attribute("gml:CoordinateSystemAxis", qualified("gml:uom"), "feet")),
    "party-name": bad(without("gmd:pointOfContact//gmd:organisationName")),
    "party-edmo": bad(holding("gmd:pointOfContact//gmd:organisationName", STRING)),
    "contact-info": bad(without("gmd:contactInfo")),
    "address": bad(without("gmd:address")),
    "e-mail": bad(without("gmd:electronicMailAddress")),
    "country-code": bad(holding("gmd:country", STRING)),
    "extension-resource": bad(extended("codelist", "shortName"), without("gmd:extensionOnLineResource")),
    "extended-name": bad(extended("codelistElement", "shortName")),
    "extended-condition": bad(extended("codelist", "shortName", "conditional")),
    "extended-domain": bad(extended("class", "shortName", "optional")),
    "title": bad(holding("gmd:citation", ""), attribute("gmd:citation", qualified("gco:nilReason"), "missing")),
    "one-period": bad(twice("gmd:temporalElement"), attribute("gml:TimePeriod", qualified("gml:id"), "other")),
    "geometry-kind": changed(track((1, 51), (2, 52)), holding("gmd:polygon", '<gml:Point gml:id="p"><gml:pos>999 999</gml:pos></gml:Point>')),
    "doubtful-label": xml(parameters=(Term("TEMP", "Salinity"),)),
    "originator": xml(originators=()),
    "custodian-role": bad(code("gmd:pointOfContact/*/gmd:role", "originator")),
    "revision-date": xml(revision_date=None),
    "cruise": xml(cruise=None),
    "identifiers-differ": bad(text(f"{CITED_ID}/*/gmd:code/*", "urn:SDN:CDI:LOCAL:b")),
    "end-before-start": xml(start="2019-04-01", end="2019-03-01"),
    "future-date": xml(end="2999-01-01"),
    "depth-order": xml(depths=Depths(100, 5, Term("D08"))),
    "template-id": xml("new_ID"),
    "placeholder": xml(title="CRUISE_NAME"),
    "box-range": boxed(200, 200, 10, 10),
    "south-above-north": boxed(1, 2, 20, 10),
    "swapped-corners": boxed(4.5, 52, 4.5, 52),
    "point-with-extent": boxed(-25.3, 28, -8.7, 42.2),
    "position-count": track((1, 51)),
    "position-range": track((1, 51), (2, 95)),
    "latitude-first": track((51, 1), (52, 2)),
    "outside-box": track((1, 51), (6, 52)),
    "open-ring": area(SQUARE[:-1]),
    "self-crossing": area(((1, 1), (3, 3), (3, 1), (1, 3), (1, 1))),
}  # fmt: skip
# These speak of the service, not of a record, and have tests in test_check.py.
ELSEWHERE = {"needed-list", "more-findings", "internal"}


@pytest.mark.parametrize("rule", [rule for rule in RULES if rule not in ELSEWHERE])
def test_rule(rule):
    raw = BREAKS[rule] if isinstance(BREAKS[rule], RawRecord) else RawRecord("a.xml", BREAKS[rule])
    found = CHECKER.check(raw).findings
    assert {(one.rule, one.severity) for one in found} == {(rule, RULES[rule].severity)}, found
    assert "{http" not in found[0].message
    assert found[0].line or rule in {
        "unreadable-source",
        "unreadable-file",
        "csw-envelope",
        "not-cdi",
        "unchecked-code",
    }


WRAPPED = ((179, 1), (-179, 1), (-179, 3), (179, 3), (179, 1))


@pytest.mark.parametrize(
    "content",
    [
        GOOD,
        GOOD.replace(b"https://", b"http://"),
        xml(start="2019-04-01T10:00:00", end="2019-04-01"),
        xml(start="2019-04-01T10:00:00+02:00", end="2019-04-01T09:00:00Z"),
        track((179.5, 1), (-179.5, 2), box=(179, -179, 0, 5)),
        track((1, 51), (5.004, 52)),
        area(SQUARE, ((1.5, 1.5), (2, 1.5), (2, 2), (1.5, 1.5))),
        area(WRAPPED, ((-179.5, 1.5), (179.5, 1.5), (179.5, 2), (-179.5, 1.5)), box=(179, -179, 0, 5)),
        area(((-180, -70), (180, -70), (180, -50), (-180, -50), (-180, -70)), box=(-180, 180, -70, -50)),
        area(((0, 80), (120, 82), (-120, 80), (-60, 85), (0, 80)), box=(-180, 180, 80, 90)),
        xml(author=replace(samples.STATION.author, name="Example Nordic Marine Data Centre (ENMDC)")),
        bad(after(CITED_ID, f"<identifier><MD_Identifier>{strings('code')}</MD_Identifier></identifier>")),
        bad(
            after(
                "gmd:otherConstraints",
                '<otherConstraints><gmx:Anchor xlink:href="https://example.org/noLimitations">none</gmx:Anchor></otherConstraints>',
            )
        ),
    ],
    ids=range(13),
)
def test_what_only_looks_odd_draws_no_finding(content):
    assert findings(content) == []


def test_an_area_that_crosses_itself_on_the_antimeridian():
    bow_tie = ((179, 1), (-179, 3), (-179, 1), (179, 3), (179, 1))
    assert [one.rule for one in findings(area(bow_tie, box=(179, -179, 0, 5)))] == ["self-crossing"]


@pytest.mark.parametrize(
    "changes",
    [
        {"boxes": (Box(0, 0, 0, 0),)},
        {"start": "1900-01-01"},
        {"depths": Depths(-9999, 5, Term("D08"))},
        {"abstract": "TODO"},
    ],
)
def test_other_placeholders(changes):
    assert [one.rule for one in findings(xml(**changes))] == ["placeholder"]


@pytest.mark.parametrize("rule", [rule.id for rule in RULES.values() if rule.since])
@pytest.mark.parametrize(("declared", "severity"), [("12.1.1", "error"), ("11.0.0", "warning"), ("", "warning")])
def test_rules_of_profile_12_only_warn_other_records(rule, declared, severity):
    (found,) = findings(edited(BREAKS[rule], "SDN_CDI_ISO19139_13.0.0", f"SDN_CDI_ISO19139_{declared}"))
    assert (found.rule, found.severity) == (rule, severity)


def test_the_operator_can_regrade_a_rule():
    content = xml(cruise=None, originators=(), title="TODO")
    found = findings(content, grades={"cruise": "error", "originator": "warning", "placeholder": "off"})
    assert [(one.rule, one.severity) for one in found] == [("cruise", "error"), ("originator", "warning")]
    with pytest.raises(CdiError, match="Did you mean cruise"):
        findings(content, grades={"cruse": "off"})
    with pytest.raises(CdiError, match="cannot do without"):
        findings(content, grades={"needed-list": "off"})


@pytest.mark.parametrize(
    ("written", "hint"),
    [
        (Term("TEMPP", "Temperature"), "; did you mean TEMP (Temperature of the water column)?"),
        (Term("psal"), "; did you mean PSAL (Salinity of the water column)?"),
        (Term("X1", "Bathymetry and elevation"), "; did you mean MBAN (Bathymetry and Elevation)?"),
        (Term("QQQQ"), ". Correct it, or fetch a newer list with `cdi vocab sync`."),
    ],
)
def test_an_unknown_code_gets_line_value_and_remedy(written, hint):
    content = xml(parameters=(written,))
    (found,) = findings(content)
    assert (found.line, found.message) == (
        line_of(content, f'"{written.code}"'),
        f"{written.code} is not a P02 code{hint}",
    )


def test_a_list_that_is_not_loaded_is_named_beside_the_other_findings():
    lists = {name: terms for name, terms in VOCABULARIES.items() if name not in {"L05", "L22"}}
    needed, other, unchecked = findings(xml(originators=()), lists)
    assert ("L05" in needed.message, other.rule, "L22" in unchecked.message) == (True, "originator", True)


def test_every_fault_is_told_at_once_also_past_a_schema_error():
    content = write(replace(samples.TRACK, end="1999", **samples.BAD_CODE))
    content = content.replace(b"gmd:abstract", b"gmd:abstrakt").replace(b"gmd:topicCategory", b"gmd:topic")
    content = changed(content, text("gmd:westBoundLongitude/*", "1,5"), text("gmd:transferSize/*", "big"))
    found = findings(content)
    assert [one.message for one in found if one.rule == "schema"] == [
        "abstrakt is not allowed in SDN_DataIdentification; did you mean abstract?",
        "topic is not allowed in SDN_DataIdentification. Remove it, or move it to where it belongs.",
        "'1,5' is not a valid Decimal. Write a number like 12.50.",
        "'big' is not a valid Real. Write a number like 12.50.",
    ]
    assert {one.rule for one in found} >= {"unknown-code", "end-before-start", "topic-category"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (bad(without("gmd:dateStamp")), "MD_Metadata lacks dateStamp. Add it."),
        (bad(twice("gmd:abstract")), "SDN_DataIdentification may have only 1 abstract. Remove this one."),
        (
            bad(after("gmd:MD_Keywords/gmd:type", strings("keyword") * 2)),
            "keyword must come before type in MD_Keywords.",
        ),
        (GOOD.replace(b"gco:Real", b"gco:Reel", 2), "Reel is not allowed in minimumValue; did you mean Real?"),
        (GOOD.replace(b"gmd:abstract", b"gco:abstract"), "abstract is in the wrong namespace. Make it gmd:abstract"),
        (bad(text("gmd:dateStamp/*", "17/01/2024")), "'17/01/2024' is not a valid Date. Write a date like 2024-01-17."),
        (bad(text("gmd:MD_Format", "oops")), "MD_Format holds loose text."),
    ],
    ids=range(7),
)
@pytest.mark.parametrize("prefixed", [True, False])
def test_schema_faults_are_told_in_plain_words(content, message, prefixed):
    content = content if prefixed else content.replace(b"gmd:", b"").replace(b"xmlns:gmd", b"xmlns")
    (found,) = [one for one in findings(content) if one.rule == "schema"]
    assert found.message.startswith(message)


def test_schema_verdicts_agree_with_a_second_validator():
    import xmlschema

    from validation.content_model import SCHEMAS

    other = xmlschema.XMLSchema(SCHEMAS / "sdn.xsd", allow="local")
    for rule, content in BREAKS.items():
        if isinstance(content, bytes) and rule != "xml":
            assert CHECKER.check(RawRecord("a.xml", content)).schema_valid == other.is_valid(content.decode()), rule


@pytest.mark.parametrize(
    "name",
    [
        "identificationInfo",
        "distributionInfo",
        "dataQualityInfo",
        "citation",
        "pointOfContact",
        "extent",
        "geographicElement",
        "temporalElement",
        "distributor",
        "distributionFormat",
        "transferOptions",
    ],
)
def test_a_nil_reason_does_not_stand_for_what_a_record_needs(name):
    content = bad(holding(f"gmd:{name}", ""), attribute(f"gmd:{name}", qualified("gco:nilReason"), "missing"))
    assert any(one.is_error for one in findings(content))


def test_a_record_on_one_line_hides_no_fault():
    content = re.sub(rb">\s+<", b"><", changed(xml(start="yesterday"), text("gmd:transferSize/*", "big")))
    assert [one.rule for one in findings(content)] == ["schema", "unreadable-value"]
