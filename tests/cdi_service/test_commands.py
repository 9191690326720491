import json
import subprocess
import sys
import zipfile

import pytest

from cdi_core.times import now
from cdi_core.writer import write
from tests import samples
from tests.network import json_of, run_cdi
from tests.samples import BAD_CODE, edited, record, xml
from tests.servers.faulty_csw import replying

BATCH_KEYS = {"batch", "provider", "status", "complete", "counts"}
COUNT_KEYS = {"received", "new", "updated", "unchanged", "invalid", "duplicates", "dropped", "deleted"}


def test_the_whole_path_by_command(network):
    odd = edited(xml("b"), "UTF-8", "UTF-16").decode().encode("utf-16")
    folder = network.files(xml("a"), odd, xml("c", **BAD_CODE))
    checked = network.json("validate", folder, status=1)
    assert [(report["local_id"], report["valid"]) for report in checked] == [("a", True), ("b", True), ("c", False)]
    assert checked[2]["findings"][0].keys() >= {"rule", "severity", "line", "message"}
    (batch,) = network.json("submit", "nordic", folder)
    assert (batch.keys() >= BATCH_KEYS, batch["counts"].keys()) == (True, COUNT_KEYS)
    assert network.json("batch", "show", 1) == network.json("batch", "list", "--provider", "nordic") == [batch]
    (logged,) = network.json("batch", "errors", 1)
    assert logged.items() <= checked[2].items()
    assert [one["outcome"] for one in network.json("batch", "records", 1)] == ["new", "new", "invalid"]
    assert network.cdi("batch", "xml", 1, logged["file"]).stdout == xml("c", **BAD_CODE)
    network.cdi("batch", "approve", 1, status=1)
    assert network.json("batch", "approve", 1, "--data-ready")[0]["status"] == "approved"
    assert network.json("promote")[0]["status"] == "promoted"
    assert network.json("promote") == []
    assert network.cdi("record", "xml", "nordic", "b").stdout == odd
    assert json.loads(network.cdi("record", "fields", "nordic", "a").stdout)["title"] == record().title
    network.cdi("record", "withdraw", "nordic", "a")
    (listed,) = network.json("record", "list")
    assert listed.items() >= {"provider": "nordic", "local_id": "b", "cdi_id": 2, "version": 1}.items()
    network.cdi("record", "reinstate", "nordic", "a")
    history = [(one["action"], one["version"]) for one in network.json("record", "history", "nordic", "a")]
    assert history == [("promoted", 1), ("withdrawn", None), ("reinstated", 1)]
    assert [one["action"] for one in network.json("audit", "--batch", 1)][-2:] == ["approve", "promote"]


def test_work_that_met_only_invalid_records_is_done(network):
    assert network.json("submit", "nordic", network.files(b""))[0]["status"] == "rejected"


def test_bad_input_gets_one_line_and_changes_nothing_in_production(network, tmp_path):
    network.release(network.submit(xml()))
    with zipfile.ZipFile(tmp_path / "slip.zip", "w") as archive:
        archive.writestr("../a.xml", xml(title="Slipped"))
    network.csw.when = lambda _: replying(b"<html><body>Maintenance</body></html>")
    for arguments, cause in [
        (["harvest", "nordic"], "HTML page"),
        (["harvest", "nobody"], "no provider"),
        (["submit", "nordic", tmp_path / "slip.zip"], "leads out of the zip"),
        (["submit", "nordic", tmp_path / "absent"], "does not exist"),
        (["vocab", "load", tmp_path / "absent"], "No such file"),
        (["batch", "show", 99], "no batch 99"),
        (["record", "xml", "nordic", "a", "--version", 7], "no version 7"),
    ]:
        (line,) = network.cdi(*arguments, status=1).stderr.decode().splitlines()
        assert cause in line
    assert (network.promote(), network.production()) == ([], {"a": 1})


@pytest.mark.parametrize(
    "arguments",
    [
        "harvest a --since 01/02/2024",
        "harvest a --since 2024-01-02 --full",
        "provider add a --edmo one",
        "batch show x",
    ],
)
def test_wrong_usage_exits_with_2(arguments):
    assert run_cdi(*arguments.split(), status=2).stdout == b""


@pytest.mark.parametrize("codes", ["--edmo 1 2 3", "--edmo 1 --edmo 2 --edmo 3", "--edmo 1,2,3"])
def test_edmo_codes_in_any_spelling(tmp_path, codes):
    added = run_cdi("--home", tmp_path, "provider", "add", "a", *codes.split(), "--csw", "http://127.0.0.1/", "--json")
    assert json_of(added)[0]["edmo_codes"] == [1, 2, 3]


def test_a_file_name_cannot_steer_the_terminal(network):
    (folder := network.files()).joinpath("\x1b[2J\n\udcff.xml").write_bytes(b"")
    network.cdi("submit", "nordic", folder)
    assert b"\\x1b[2J\\n?.xml: This cannot" in network.cdi("batch", "errors", 1).stdout


def test_help_imports_nothing_heavy():
    code = "import sys, cdi_service.cli; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "typer" in imported
    assert not imported & {"sqlalchemy", "lxml", "httpx", "pydantic", "msgspec", "rich"}


def revise_and_roll_back(network, server, local_id, revised):
    """From a promoted first harvest: nothing new, then one revision as version 2, then version 1 again."""
    before = network.production()
    first_xml = network.cdi("record", "xml", "centre", local_id).stdout
    assert network.json("harvest", "centre")[0]["status"] == "empty"
    server.put(revised)
    (batch,) = network.json("harvest", "centre")
    assert (batch["counts"]["updated"], batch["counts"]["new"], batch["complete"]) == (1, 0, True)
    network.release(network.batch(batch["batch"]))
    assert network.production() == before | {local_id: 2}
    network.cdi("batch", "rollback", batch["batch"])
    assert network.production() == before
    assert network.cdi("record", "xml", "centre", local_id).stdout == first_xml


def test_generated_records_from_a_real_pycsw(bare, real_csw):
    real_csw.put(*map(write, samples.CRUISE), xml("bad", **BAD_CODE))
    bare.load_vocabularies()
    bare.cdi("provider", "add", "centre", "--edmo", 90001, "--csw", real_csw.url)
    (batch,) = bare.json("harvest", "centre")
    assert (batch["complete"], batch["counts"]["new"], batch["counts"]["invalid"]) == (True, 20, 1)
    bare.release(bare.batch(1))
    local_id = samples.STATION.local_id
    revise_and_roll_back(
        bare, real_csw, local_id, write(samples.replace(samples.STATION, revision_date=str(now().date())))
    )


def test_real_records_from_a_real_pycsw(bare, real_csw, data):
    paths = [
        *sorted((data / "cdi").glob("cdi13*")),
        *(data / "cdi").glob("cdi10*"),
        *(data / "cdi").glob("cdi11*good*"),
    ]
    by_id = {samples.identifier_of(path.read_bytes()): path.read_bytes() for path in paths}
    utm = samples.replace(samples.STATION.author, edmo_code=2489, name="")
    parties = {"author": utm, "custodian": utm, "distributor": utm, "originators": (utm,), "projects": ()}
    generated = [write(samples.replace(one, **parties)) for one in samples.CRUISE]
    real_csw.put(*by_id.values(), *generated)
    bare.cdi("vocab", "load", data / "vocab/vocabularies.csv")
    bare.cdi("provider", "add", "centre", "--edmo", 1, 1022, 2489, "--csw", real_csw.url)
    (batch,) = bare.json("harvest", "centre")
    assert (batch["status"], batch["complete"], batch["counts"]["received"]) == ("review", True, len(by_id) + 20)
    assert len(bare.json("batch", "errors", 1)) == batch["counts"]["invalid"] > 30
    bare.cdi("batch", "approve", 1, "--data-ready")
    bare.cdi("promote")
    assert bare.production().keys() >= {"1022-DS02-4", "MARIS-TEST", *(one.local_id for one in samples.CRUISE)}
    revised = edited(by_id["urn:SDN:CDI:LOCAL:MARIS-TEST"], ">2012-04-16<", f">{now().date()}<")
    revise_and_roll_back(bare, real_csw, "MARIS-TEST", revised)
