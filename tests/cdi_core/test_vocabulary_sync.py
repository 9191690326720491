import pyoxigraph
import pytest

from cdi_core import vocabularies
from cdi_core.code_lists import Meaning
from cdi_core.errors import CdiError
from cdi_core.vocabulary_formats import CodeList, read_lists
from cdi_service.demo.terms import example_lists
from tests.samples import record, xml
from tests.servers.faulty_csw import replying
from tests.servers.vocabulary_server import VocabularyServer, catalogue, json_ld

TERMS = {"A-1.b": Meaning("Réseau"), "OLD": Meaning("Old", deprecated=True)}
JSON_LD = json_ld("P02", TERMS, "12")


def written_as(form):
    return pyoxigraph.serialize(
        pyoxigraph.parse(JSON_LD, pyoxigraph.RdfFormat.JSON_LD), format=getattr(pyoxigraph.RdfFormat, form)
    )


@pytest.mark.parametrize("form", ["JSON_LD", "RDF_XML", "TURTLE", "N_TRIPLES"])
@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
def test_every_wire_format_gives_the_same_list(form, start):
    assert read_lists(start + written_as(form), "list") == {"P02": CodeList(TERMS, "12")}


@pytest.mark.parametrize(
    "content", [JSON_LD, written_as("RDF_XML"), written_as("TURTLE"), catalogue({"EDMO": TERMS})], ids=range(4)
)
def test_a_file_cut_anywhere_never_loses_a_term(content):
    for end in range(0, len(content), 7):
        try:
            (found,) = read_lists(content[:end], "list").values()
        except CdiError:
            continue
        assert found.terms.keys() == TERMS.keys(), content[:end]


@pytest.mark.parametrize("gml", ["http://www.opengis.net/gml", "http://www.opengis.net/gml/3.2"])
def test_a_code_list_file_gives_its_lists(gml):
    lists = {"EDMO": {"1": Meaning("A & B")}, "CI_RoleCode": {"user": Meaning("user")}}
    assert read_lists(catalogue(lists, gml), "file") == {
        name: CodeList(terms, "2024-05-01") for name, terms in lists.items()
    }


def test_real_answers(data):
    def read(name):
        return read_lists((data / "vocab" / name).read_bytes(), name)

    r03 = read("nvs/R03.jsonld")["R03"]
    assert (r03.version, len(r03.terms), r03.terms["NB_SAMPLE_DURAFET"].deprecated) == ("12", 100, True)
    assert read("nvs/R27.jsonld") == read("nvs/R27.rdf") == read("nvs/R27.ttl")
    assert read("nvs/L11_v7_nvs1.rdf")["L11"].terms["D23"] == Meaning("Belfast Ordnance Datum")
    assert read("gmx/cdiCodelists_2012.xml")["C32"].terms["AF"] == Meaning("Afghanistan")
    assert read("gmx/edmo_edmerp_2012.xml").keys() == {"EDMO", "EDMERP"}
    for name in ["R27_concept.jsonld", "R27_concept.rdf", "R27_concept.ttl"]:
        with pytest.raises(CdiError, match="no whole list"):
            read(f"nvs/{name}")


@pytest.fixture
def server(monkeypatch):
    with (served := VocabularyServer()).served() as url:
        monkeypatch.setenv("CDI_VOCAB_NERC_URL", url)
        monkeypatch.setenv("CDI_VOCAB_CODE_LIST_URLS", url)
        yield served


def loaded(network):
    with network.database.read() as connection:
        return vocabularies.snapshot(connection)


def test_sync_keeps_versions_and_a_deprecated_term_warns(bare, server):
    bare.cdi("vocab", "sync")
    assert loaded(bare) == example_lists()
    server.version, server.lists["L06"]["31"] = "8", Meaning("research vessel", deprecated=True)
    bare.cdi("vocab", "sync")
    assert [one["version"] for one in bare.json("vocab", "list", "--history") if one["list"] == "L06"] == ["7", "8"]
    assert [one["version"] for one in bare.json("vocab", "list") if one["list"] == "L06"] == ["8"]
    (report,) = bare.json("validate", bare.files(xml()))
    assert (report["valid"], [one["rule"] for one in report["findings"]]) == (True, ["deprecated-code"])


def test_a_failed_download_leaves_the_old_list_and_the_others_go_on(network, server):
    server.faults = {
        "P02": lambda exchange, answer: exchange.reply(answer[:500], 200, {"Content-Length": str(len(answer))}),
        "L05": replying(json_ld("L05", {"30": Meaning("samplers")}, "9")),
        "L08": replying(b"<html><body>Maintenance</body></html>"),
        "L24": replying(b"Busy", 503),
        "L22": replying(JSON_LD),
        "file": lambda exchange, answer: exchange.reply(answer[:-30]),
    }
    server.lists["L06"]["32"] = Meaning("vessel of opportunity")
    assert len(network.cdi("vocab", "sync", status=1).stderr.splitlines()) == 6
    assert loaded(network) == server.lists


def test_absent_lists_are_fetched_unasked_and_free_a_waiting_batch(bare, server):
    bare.register()
    bare.csw.put(record())
    (own := bare.folder / "own.csv").write_text("list,code,label\nL06,31,research vessel\nL06,99,our own\n")
    bare.cdi("vocab", "load", own)
    assert bare.json("harvest", "nordic", status=1, CDI_VOCAB_AUTO_SYNC="false")[0]["status"] == "checking"
    assert server.asked == []
    bare.csw.requests.clear()
    bare.cdi("validate", bare.files(xml()))
    assert (bare.batch(1).status, len(bare.csw.requests), "99" in loaded(bare)["L06"]) == ("review", 0, True)


def test_without_a_server_no_record_is_valid_and_the_report_says_why(bare):
    done = bare.cdi("validate", bare.files(xml()), status=1)
    assert (done.stderr.count(b"cannot be reached"), b"EDMO, P02, L05, L06, L08, L24" in done.stdout) == (1, True)


def test_deep_nesting_is_refused():
    with pytest.raises(CdiError, match="nested"):
        read_lists(b'{"http://a/b":' * 5000 + b"1" + b"}" * 5000, "list")
