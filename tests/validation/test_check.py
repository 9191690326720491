import csv
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from msgspec.structs import replace

from cdi_core import limits
from cdi_core.raw import RawRecord
from cdi_core.record import Depths, Resolution, Term
from cdi_core.writer import write
from cdi_core.xml import parse
from cdi_service.demo.cruises import NORDIC
from tests import samples
from tests.network import json_of, run_cdi
from tests.samples import edited, line_of, xml
from tests.servers.faulty_csw import FaultyCsw
from tests.servers.pycsw import plain_iso
from tests.validation.checking import CHECKER, VOCABULARIES, findings

GOOD = xml()


def only(content, **options):
    (found,) = findings(content, **options)
    return found


def test_the_example_cruise_draws_no_finding():
    assert [found for record in samples.CRUISE for found in findings(write(record))] == []


@pytest.mark.parametrize("encoding", ["UTF-16", "UTF-16BE", "ISO-8859-1", "windows-1252", "UTF-8-sig"])
def test_other_encodings_are_ordinary(encoding):
    content = edited(GOOD, "UTF-8", encoding.removesuffix("-sig")).decode().encode(encoding)
    verdict = CHECKER.check(RawRecord("test.xml", content))
    assert (verdict.findings, verdict.record) == ([], samples.record())


LAUGHS = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\n" + GOOD, "blank space before"),
        (b" \r\n", "is empty"),
        (GOOD[:5000], "not well-formed"),
        (bytes(range(256)), "not well-formed"),
        (b"<a>" * 5000 + b"</a>" * 5000, "not well-formed"),
        (GOOD.decode().encode("latin-1"), "encoding"),
        (b"<!DOCTYPE html><html><body><p>Sign in<br></body></html>", "HTML page"),
        (b"<html><body/></html>", "HTML page"),
        (f'<!DOCTYPE a [<!ENTITY e0 "ha">{LAUGHS}]><a b="&e11;">&e11;</a>'.encode(), "entity"),
        (b'<!DOCTYPE a [<!ENTITY e "small">]><a>&e;</a>', "entity"),
    ],
    ids=range(11),
)
def test_what_is_no_xml_gets_one_line_with_the_cause(content, cause):
    found = only(content)
    assert (found.rule, found.is_error) == ("xml", True)
    assert cause in found.message
    assert "\n" not in found.message


def test_no_address_in_a_record_is_fetched():
    server, calls = FaultyCsw(), []
    server.handle = lambda exchange, _: (calls.append(exchange.path), exchange.reply(b""))
    with server.served() as url:
        pointing = GOOD.replace(b"https://vocab.nerc.ac.uk", url.encode())
        assert findings(pointing.replace(b"https://schemas.seadatanet.org", url.encode())) == []
        assert only(f'<!DOCTYPE a SYSTEM "{url}" [<!ENTITY e SYSTEM "{url}">]><a>&e;</a>'.encode()).rule == "xml"
    assert calls == []


BROKER = plain_iso(GOOD).replace(b"gmd:MD_Metadata", b"gmi:MI_Metadata")


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (edited(GOOD, 'codeListValue="CDI"', 'codeListValue="CSR"'), "cruise summary report"),
        (BROKER, "broker copy"),
        (plain_iso(GOOD), "from before the SeaDataNet profile"),
        (edited(plain_iso(GOOD), "Common Data Index record", "Dataset"), "plain ISO 19139 record"),
        (b"<Metadata/>", "its root is Metadata"),
    ],
    ids=range(5),
)
def test_other_kinds_of_document_are_named(content, kind):
    assert (only(content).rule, kind in only(content).message) == ("not-cdi", True)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("P02", {"parameters": (Term("NOPE"),)}),
        ("L05", {"instruments": (Term("NOPE"),)}),
        ("L22", {"device_models": (Term("NOPE"),)}),
        ("L06", {"platform_class": Term("NOPE")}),
        ("EDMERP", {"projects": (Term("NOPE"),)}),
        ("L08", {"access": (Term("NOPE", "nope"),)}),
        ("L10", {"horizontal_datum": Term("NOPE")}),
        ("L11", {"depths": Depths(0, 1, Term("NOPE"))}),
        ("P06", {"resolutions": (Resolution("horizontal", 1, "NOPE"),)}),
        ("C32", {"custodian": replace(NORDIC.partner, country=Term("NOPE"))}),
        ("MD_GeometricObjectTypeCode", {"geometry_type": "NOPE"}),
    ],
)
def test_every_kind_of_code_is_looked_up(name, changes):
    content = xml(**changes)
    found = only(content)
    assert (found.rule, found.line) == ("unknown-code", line_of(content, "NOPE"))
    assert "NOPE" in found.message
    assert name in found.message


def test_an_absent_csr_or_edmed_list_is_only_a_notice():
    found = only(xml(cruise_reports=(Term("1"),), edmed_entries=(Term("2"),)))
    assert (found.rule, found.is_error) == ("unchecked-code", False)
    assert "CSR, EDMED" in found.message


def test_without_a_needed_list_no_record_is_valid():
    found = only(GOOD, vocabularies={name: codes for name, codes in VOCABULARIES.items() if name != "P02"})
    assert (found.rule, found.is_error, "P02" in found.message) == ("needed-list", True, True)


@pytest.mark.parametrize(
    ("content", "rule", "at"),
    [
        (edited(GOOD, "LOCAL:a<", "LOCAL:<"), "local-id", "<gmd:fileIdentifier"),
        (xml("x" * 300), "local-id", "<gmd:fileIdentifier"),
        (xml(start="yesterday"), "unreadable-value", "yesterday"),
        (xml(end="2023-02-30"), "unreadable-value", "2023-02-30"),
        (edited(xml(depths=Depths(0, 77.5, Term("D08"))), "77.5<", "NaN<"), "unreadable-value", "NaN"),
        (edited(write(samples.TRACK), "</gml:posList>", " 1</gml:posList>"), "unreadable-value", "<gml:posList"),
    ],
    ids=range(6),
)
def test_what_the_schema_lets_through_but_cannot_be_stored(content, rule, at):
    assert (only(content).rule, only(content).line) == (rule, line_of(content, at))


def test_a_record_needs_an_author_with_an_edmo_code():
    assert "author" in {found.rule for found in findings(xml(author=replace(NORDIC.partner, edmo_code=None)))}


def test_endless_findings_are_cut():
    found = findings(xml(parameters=tuple(Term(f"X{number}") for number in range(500))))
    assert (len(found), found[-1].rule) == (limits.FINDINGS_PER_RECORD + 1, "more-findings")


@settings(max_examples=400)
@given(st.sampled_from(samples.CRUISE[1:4]), st.randoms(use_true_random=False))
def test_a_mangled_record_gets_a_verdict_and_never_a_crash(record, random):
    root = parse(write(record))
    oddities = ["", " ", "-", "1e999", "٣", "²", "9" * 5000, "0000-00-00", "9999-12-31T24:00:00", "0001-01-01+14:00"]
    for element in random.sample(list(root.iterdescendants()), 25):
        text = partial(random.choice, oddities)
        match random.randrange(5):
            case 0:
                element.getparent().remove(element)
            case 1:
                element.text = text()
            case 2:
                element.attrib.update({name: text() for name in element.attrib})
            case 3:
                element.attrib.clear()
            case 4:
                element.insert(0, etree.Comment("x"))
    assert all(found.rule != "internal" and "\n" not in found.message for found in findings(etree.tostring(root)))


@pytest.fixture(scope="module")
def real_reports(data, tmp_path_factory):
    home = str(tmp_path_factory.mktemp("real"))
    run_cdi("vocab", "load", data / "vocab/vocabularies.csv", CDI_HOME=home)
    reports = json_of(run_cdi("validate", data / "cdi", "--json", status=1, CDI_HOME=home))
    return {report["file"].rpartition("/")[2]: report for report in reports}


def test_schema_verdicts_agree_with_the_official_schema(data, real_reports):
    with (data / "cdi/VERDICTS.tsv").open() as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        official = {row["file"]: row["xsd_10.0.0_plus_L22_element"] == "valid" for row in rows}
    assert {name: report["schema_valid"] for name, report in real_reports.items()} == official


def test_the_valid_samples_pass(real_reports):
    for name in ["cdi07_maris_full_example_older", "cdi10_brgm_aggregate_1022-DS02-4", "cdi11_maris_example_good"]:
        assert real_reports[f"{name}.xml"]["valid"], real_reports[f"{name}.xml"]


@pytest.mark.parametrize(
    ("prefix", "files", "kind"),
    [
        ("broker", 7, "broker copy"),
        ("other_csr", 3, "cruise summary"),
        ("other_iso", 4, "plain ISO"),
        ("legacy", 5, "before"),
    ],
)
def test_real_documents_of_other_kinds_are_named(real_reports, prefix, files, kind):
    messages = [report["findings"][0]["message"] for name, report in real_reports.items() if name.startswith(prefix)]
    assert [kind in message for message in messages] == [True] * files


def test_a_fault_of_the_service_refuses_only_that_record(monkeypatch):
    monkeypatch.setattr("validation.check.read", lambda root: 1 / 0)
    assert (only(GOOD).rule, only(GOOD).is_error) == ("internal", True)
