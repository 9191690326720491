import os
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from cdi_core.geometry import Box
from cdi_core.raw import RawRecord
from cdi_core.reader import read
from cdi_core.record import Term
from cdi_core.xml import parse
from tests.network import CDI, json_of, run_cdi
from tests.samples import edited, record, xml
from tests.validation.checking import CHECKER, after, changed, holding, text, without
from validation import content_model
from validation.repair import repair

GOOD = xml(boxes=(Box(4.5, 4.5, -0.5, -0.5),))


def mend(content):
    result = repair(CHECKER, RawRecord("a.xml", content))
    again = repair(CHECKER, result.raw)
    assert (again.raw.xml, again.repairs) == (result.raw.xml, [])
    return result


def fields(content):
    return read(parse(content)).record


def to_the_end(element):
    element.getparent().append(element)


@pytest.mark.parametrize(
    ("content", "rule"),
    [
        (changed(GOOD, ("gmd:abstract", to_the_end)), "schema"),
        (changed(GOOD, after("gmd:city", "<postalCode><gco:CharacterString/></postalCode>")), "empty-element"),
        (changed(GOOD, after("gmd:city", "<postalCode> <!-- none --> </postalCode>")), "empty-element"),
        (changed(GOOD, after("gmd:abstract", "<credit/><credit><gco:CharacterString> </gco:CharacterString></credit>")), "empty-element"),
        (edited(GOOD, "<gmd:address>", "<gmd:phone><gmd:CI_Telephone><gmd:voice/><gmd:facsimile/></gmd:CI_Telephone></gmd:phone><gmd:address>"), "empty-element"),
        (changed(GOOD, text("sdn:SDN_PlatformCategoryCode", None)), "empty-element"),
        (GOOD.replace(b"urn:SDN:CDI:LOCAL:", b""), "urn-prefix"),
        (GOOD.replace(b">4.50<", b">4.5<").replace(b">-0.50<", b">-.5<"), "two-decimals"),
        (edited(GOOD, ">research vessel<", ">research ship<"), "outdated-label"),
        (b"\n" + GOOD, "xml"),
        (changed(GOOD, after("gmd:keyword", "<keyword/>" * 250)), "empty-element"),
    ],
    ids=range(11),
)  # fmt: skip
def test_a_mechanical_fault_is_mended_and_nothing_else_changes(content, rule):
    result = mend(content)
    assert ({one.rule for one in result.repairs}, result.report.findings) == ({rule}, ())
    assert fields(result.raw.xml) == fields(GOOD)


@pytest.mark.parametrize(
    "content",
    [
        GOOD,
        GOOD[:2000],
        xml(parameters=(Term("TEMPP", "Temperature of the water column"),)),
        xml(access=(Term("RS", "SeaDataNet licence"),)),
        xml(boxes=(Box(4.5, 52, 4.5, 52),), start="2019-04-01", end="2019-03-01"),
        GOOD.replace(b">4.50<", b">4,5<"),
        GOOD.replace(b"urn:SDN:CDI:LOCAL:", b"urn:SDN:CSR:LOCAL:"),
        changed(GOOD, holding("gmd:abstract", "<gco:CharacterString/>")),
        changed(GOOD, holding("gmd:electronicMailAddress", "<gco:CharacterString/>")),
        xml(access=(Term("CB", "restricted, on request only"),), parameters=(Term("TEMP", "Salinity"),)),
        GOOD.replace(b"urn:SDN:CDI:LOCAL:", b"SDN:CDI:LOCAL:"),
        changed(
            GOOD, without("gmd:electronicMailAddress"), holding("gmd:electronicMailAddress", "<gco:CharacterString/>")
        ),
    ],
    ids=range(12),
)
def test_what_takes_a_guess_is_left_byte_for_byte(content):
    assert (mend(content).raw.xml, mend(content).repairs) == (content, [])


def test_comments_instructions_and_other_encodings_survive():
    content = edited(
        GOOD.replace(b">4.50<", b">4.5<"), "<gmd:MD_Metadata", "<!-- made by hand --><?note a?><gmd:MD_Metadata"
    )
    mended = mend(edited(content, "UTF-8", "UTF-16").decode().encode("utf-16")).raw.xml
    assert (b"<!-- made by hand --><?note a?>" in mended, fields(mended)) == (True, fields(GOOD))


@settings(max_examples=25)
@given(st.randoms(use_true_random=True))
def test_any_order_of_elements_is_put_right(random):
    root = parse(xml())
    for parent in root.iter():
        if content_model.slots(parent.tag):
            places = {child.tag: random.random() for child in parent}
            parent[:] = sorted(parent, key=lambda child: places[child.tag])
    result = mend(etree.tostring(root))
    assert (result.report.findings, fields(result.raw.xml)) == ((), record())


def test_the_command_writes_copies_under_the_same_names(network):
    folder = network.files(GOOD, GOOD.replace(b"urn:SDN:CDI:LOCAL:", b""))
    (folder / "deep").mkdir()
    (folder / "deep/00000.xml").write_bytes(b"<cut")
    before = {path: path.read_bytes() for path in folder.rglob("*.xml")}
    for _ in range(2):
        lines = network.json("repair", folder, "--out", folder / "out", status=1)
        assert [(len(line["repairs"]), line["valid"]) for line in lines] == [(0, True), (2, True), (0, False)]
    copies = {str(path.relative_to(folder / "out")): path.read_bytes() for path in (folder / "out").rglob("*.xml")}
    assert copies == {"00000.xml": GOOD, "00001.xml": GOOD, "deep/00000.xml": b"<cut"}
    for arguments in ([folder, "--out", folder], [folder / "00001.xml", "--out", folder]):
        assert b"never overwritten" in network.cdi("repair", *arguments, status=1).stderr
    clash = network.cdi("repair", folder / "00000.xml", folder / "deep", "--out", network.folder / "other", status=1)
    assert b"would overwrite that of" in clash.stderr
    assert {path: path.read_bytes() for path in before} == before


def test_real_records_become_valid_and_swapped_corners_are_flagged(data, tmp_path):
    run_cdi("--home", tmp_path, "vocab", "load", data / "vocab/vocabularies.csv")
    originals = sorted((data / "cdi").glob("cdi13_*"))
    lines = json_of(run_cdi("--home", tmp_path, "repair", *originals, "--out", tmp_path / "once", "--json"))
    assert [line["valid"] for line in lines] == [True] * 44
    assert sum(any(one["rule"] == "point-with-extent" for one in line["findings"]) for line in lines) == 7
    again = json_of(run_cdi("--home", tmp_path, "repair", tmp_path / "once", "--out", tmp_path / "twice", "--json"))
    assert [line["repairs"] for line in again] == [[]] * 44
    for path in originals:
        was, now = fields(path.read_bytes()), fields((tmp_path / "twice" / path.name).read_bytes())
        assert (now.local_id, now.boxes, now.tracks, now.start, now.end) == (
            was.local_id,
            was.boxes,
            was.tracks,
            was.start,
            was.end,
        )
        assert [term.code for term in now.parameters + now.instruments] == [
            term.code for term in was.parameters + was.instruments
        ]


def test_a_reader_that_leaves_early_does_not_stop_the_copies(network):
    folder = network.files(*[GOOD.replace(b"urn:SDN:CDI:LOCAL:", b"")] * 20)
    command = [*CDI, "repair", folder, "--out", network.folder / "out", "--json"]
    environment = os.environ | {"CDI_DATABASE_URL": network.settings.database_url}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert (process.returncode, len(list((network.folder / "out").iterdir()))) == (0, 20)
