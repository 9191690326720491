import subprocess

import pytest

from cdi_core.record import URN_PREFIX
from cdi_core.times import now
from tests.network import CDI, counts
from tests.samples import BAD_CODE, record, xml
from tests.servers.faulty_csw import FaultyCsw, replying


@pytest.fixture
def published(network):
    for local_id in "abc":
        network.csw.put(record(local_id))
    network.release(network.harvest())
    return network


def gone(network, *ids):
    for local_id in ids:
        network.csw.remove(URN_PREFIX + local_id)


def test_a_back_dated_record_is_found_unless_the_sweep_is_off(published):
    published.csw.put(record("old", revision_date="1941-01-01"))
    published.csw.put(record("a", title="Edited", metadata_date="2026-01-01"))
    assert published.json("harvest", "nordic", "--no-sweep")[0]["status"] == "empty"
    assert counts(published.release(published.harvest())) == {"new": 1, "updated": 1}
    assert published.harvest().counts.received == 0


def test_only_a_full_harvest_finds_an_edit_that_moved_no_date(published):
    published.csw.put(record("a", title="Edited"))
    assert (published.harvest().status, counts(published.harvest(full=True))) == (
        "empty",
        {"updated": 1, "unchanged": 2},
    )


def test_a_deletion_is_reviewed_promoted_and_rolled_back_like_any_change(published):
    gone(published, "b")
    published.remove(published.harvest())
    batch = published.harvest()
    assert (batch.status, counts(batch), "b" in published.production()) == ("review", {"deleted": 1}, True)
    published.release(batch)
    assert (published.production().keys(), published.harvest().status) == ({"a", "c"}, "empty")
    assert [one["action"] for one in published.json("record", "history", "nordic", "b")] == ["promoted", "deleted"]
    published.roll_back(batch)
    assert published.production() == {"a": 1, "b": 1, "c": 1}


def test_a_deleted_record_that_returns_keeps_its_cdi_id(published):
    before = {one.local_id: one.cdi_id for one in published.listings()}
    gone(published, "b")
    deletion = published.release(published.harvest())
    published.csw.put(record("b"))
    assert counts(published.release(published.harvest())) == {"new": 1}
    assert {one.local_id: one.cdi_id for one in published.listings()} == before
    assert b"batch 3 later changed" in published.cdi("batch", "rollback", deletion.id, status=1).stderr


def test_a_source_deletes_only_what_it_supplied(published):
    published.release(published.submit(xml("b", title="Corrected by hand"), xml("uploaded")))
    gone(published, "b")
    assert published.harvest().status == "empty"


def test_a_record_that_only_got_another_identifier_is_not_deleted(published):
    gone(published, "b")
    published.csw.put_xml("urn:SDN:CDI:b", "2020", xml("b").replace(b"CDI:LOCAL:b", b"CDI:b"))
    assert counts(published.release(published.harvest())) == {"updated": 1}
    assert (published.harvest().status, len(published.production())) == ("empty", 3)


def test_an_invalid_record_that_has_gone_is_not_asked_for_again(published):
    published.csw.put(record("bad", **BAD_CODE))
    published.harvest()
    gone(published, "bad")
    published.harvest()
    published.csw.requests.clear()
    assert (published.harvest(sweep=False).status, [query.ids for query in published.csw.requests if query.ids]) == (
        "empty",
        [],
    )


def test_no_deletion_comes_from_an_incomplete_or_failed_run(published):
    gone(published, "b")
    published.csw.unfit, published.csw.unfit_as = {URN_PREFIX + "c"}, "dropped"
    assert counts(published.harvest()) == {}
    published.csw.when = lambda _: replying(b"Oops", 500)
    assert counts(published.harvest()) == {}


@pytest.mark.parametrize("left", [0, 25])
def test_deletions_are_held_when_a_source_shrinks_sharply_or_is_empty(network, left):
    for number in range(40):
        network.csw.put(record(f"r{number}"))
    for number in range(70):
        network.csw.put(record(f"bad{number}", **BAD_CODE))
    network.release(network.harvest())
    gone(network, *(f"r{number}" for number in range(left, 40)))
    held = network.harvest()
    assert (held.counts.deleted, f"{40 - left} of the 40 records" in held.notice) == (0, True)
    assert network.json("harvest", "nordic", "--allow-deletions")[0]["counts"]["deleted"] == 40 - left


def test_a_new_address_keeps_the_history(published):
    moved = FaultyCsw()
    for local_id in "ab":
        moved.put(record(local_id))
    with moved.served() as url:
        published.set(url=url)
        assert counts(published.harvest()) == {"unchanged": 2, "deleted": 1}


def test_geonetworks_renaming_is_undone_and_the_received_bytes_are_kept(published):
    published.csw.renames = True
    published.csw.put(record("d"))
    assert counts(published.release(published.harvest(full=True))) == {"new": 1, "unchanged": 3}
    assert b"<MD_DataIdentification_Type" in published.cdi("record", "xml", "nordic", "d").stdout
    (restored := published.folder / "d.xml").write_bytes(
        published.cdi("record", "xml", "nordic", "d", "--published").stdout
    )
    published.cdi("validate", restored)


def test_credentials_stay_with_their_origin_and_out_of_every_output(network, monkeypatch):
    network.csw.credentials = "me:s3cret"
    monkeypatch.setenv("CDI_DATABASE_URL", network.settings.database_url)
    subprocess.run([*CDI, "provider", "set", "nordic", "--csw-user", "me"], input=b"s3cret\n", check=True)
    network.set(url=f"{network.url}/moved")
    assert network.harvest().status == "empty"
    shown = b"".join(
        network.cdi(*command.split(), "--json").stdout for command in ["provider list", "audit", "batch list"]
    )
    assert b"s3cret" not in shown
    with (elsewhere := FaultyCsw()).served() as url:
        network.csw.when = lambda _: replying(b"", 307, {"Location": url})
        assert (network.harvest().status, elsewhere.headers) == ("failed", [])
        network.set(url=url)
        network.harvest()
    assert {headers["Authorization"] for headers in elsewhere.headers} == {None}


def test_check_hits(published):
    published.csw.put(record("fresh", revision_date=str(now().date())))
    lines = published.json("hits", "nordic")
    assert (lines[0], lines[-1]) == ({"since": str(now().date()), "hits": 1}, {"since": None, "hits": 4})
    assert published.json("hits", "nordic", "--since", "2026-01-01", "--ids")[0]["local_ids"] == ["fresh"]
    assert all(line["ok"] for line in published.json("hits", "nordic", "--diagnose"))
    for name, value in {"dates": "none", "page_cap": 2, "window": 3, "order": "shuffled", "renames": True}.items():
        setattr(published.csw, name, value)
    published.csw.put(record("fifth"))
    troubles = {line["check"] for line in published.json("hits", "nordic", "--diagnose") if not line["ok"]}
    assert troubles >= {"date filter", "page cap", "window", "CDI elements"}


def test_a_batch_is_compared_with_the_centres_own_files(published):
    published.csw.put(record("d"))
    batch = published.harvest()
    folder = published.files(xml("a", metadata_date="2001-01-01"), xml("b", title="Other"), xml("d"), xml("e"), b"<cut")
    found = [
        (one["local_id"], one["difference"]) for one in published.json("batch", "compare", batch.id, folder, status=1)
    ]
    assert found == [("b", "different"), ("e", "missing"), (None, "unreadable"), ("c", "extra")]
