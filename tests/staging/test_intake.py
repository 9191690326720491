import re
import zipfile
from datetime import date, timedelta

import pytest
from msgspec.structs import replace

from cdi_core.errors import CdiError
from cdi_core.record import URN_PREFIX
from cdi_core.times import now
from cdi_service.demo.cruises import NORDIC
from harvester.files import Files
from staging import log
from tests.network import counts
from tests.samples import BAD_CODE, edited, record, xml
from tests.servers.faulty_csw import replying

TODAY = now().date().isoformat()


def reformatted(content):
    return re.sub(rb">\s+<", b"><", content)


def test_new_updated_and_unchanged_are_told_apart_by_content(network):
    network.release(network.submit(xml("same"), xml("tidied"), xml("stamped"), xml("revised")))
    batch = network.submit(
        xml("same"),
        reformatted(xml("tidied")),
        xml("stamped", metadata_date=TODAY),
        xml("revised", title="Better"),
        xml("fresh"),
    )
    assert counts(batch) == {"unchanged": 3, "updated": 1, "new": 1}
    network.release(batch)
    assert network.production() == {"same": 1, "tidied": 1, "stamped": 1, "revised": 2, "fresh": 1}


def test_nothing_is_public_before_promotion(network):
    network.approve(network.submit(xml()))
    assert network.production() == {}


def test_invalid_records_go_to_the_log_and_the_valid_go_on(network):
    batch = network.submit(xml("good"), xml("bad", **BAD_CODE), b"<cut", xml("foreign", author=NORDIC.partner))
    assert (batch.status, counts(batch)) == ("review", {"new": 1, "invalid": 3})
    assert network.errors(batch) == [("bad", "unknown-code"), (None, "xml"), ("foreign", "foreign-author")]
    with network.database.read() as connection:
        assert log.received_xml(connection, batch.id, "bad") == xml("bad", **BAD_CODE)
    network.release(batch)
    assert network.production() == {"good": 1}


def test_an_invalid_update_leaves_the_published_version(network):
    network.release(network.submit(xml()))
    assert network.submit(xml(**BAD_CODE)).status == "rejected"
    assert network.document("a").unpack_xml() == xml()


def test_a_provider_cannot_overwrite_another_providers_record(network):
    network.release(network.submit(xml()))
    network.register("fjord", [90003])
    assert network.errors(network.submit(xml(title="Mine now"), provider="fjord")) == [("a", "foreign-author")]


def test_two_different_records_under_one_id_are_both_refused(network):
    batch = network.submit(xml(), xml(title="Other"), xml("b"), xml("b", **BAD_CODE), xml("c"))
    assert counts(batch) == {"invalid": 4, "new": 1}
    assert network.errors(batch) == [("a", "same-id")] * 2 + [("b", "same-id"), ("b", "same-id", "unknown-code")]


def test_the_same_record_twice_is_taken_once(network):
    batch = network.submit(xml(), xml(), reformatted(xml()))
    assert counts(batch) == {"new": 1, "dropped": 2}
    assert network.errors(batch, warnings=True) == [("a", "repeated")] * 2
    network.release(batch)
    assert network.production() == {"a": 1}


def test_one_id_under_two_edmo_codes_is_two_records(network):
    network.set(codes=[90001, 90003])
    network.release(network.decide(network.submit(xml(), xml(author=NORDIC.partner)), "keep"))
    with pytest.raises(CdiError, match="Write 90001:a or 90003:a"):
        network.document("a")
    assert network.document("90003:a").unpack_record().author == NORDIC.partner


def test_a_corrected_upload_replaces_its_record_in_the_open_batch(network):
    first = network.submit(xml("a", **BAD_CODE), xml("b"), xml("c"), xml("d", author=NORDIC.partner), b"<cut")
    batch = network.submit(xml("a"), xml("b", title="Better"), xml("c", **BAD_CODE), xml("d"), xml("e"))
    assert (batch.id, counts(batch)) == (first.id, {"new": 5, "invalid": 1})
    assert network.errors(batch) == [("c", "unknown-code")]
    network.release(batch)
    assert network.titles() == dict.fromkeys("acde", record().title) | {"b": "Better"}


def test_a_file_whose_id_was_corrected_leaves_the_log(network):
    folder = network.files(xml("a"), xml("a", title="Other"), xml("c"))
    network.intake.submit("nordic", Files([folder]))
    (folder / "00000.xml").write_bytes(xml("a1"))
    (folder / "00001.xml").write_bytes(xml("a2", title="Other"))
    assert counts(network.intake.submit("nordic", Files([folder]))) == {"new": 3}


def test_an_upload_that_breaks_off_leaves_the_open_batch_as_it_was(network):
    batch = network.submit(xml())

    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        replace(network.intake, progress=interrupt).submit("nordic", Files([network.files(xml(title="Half"))]))
    assert counts(network.submit(xml("b"))) == {"new": 2}
    network.release(batch)
    assert network.titles()["a"] == record().title


def test_an_open_batch_blocks_a_harvest_and_an_approved_one_an_upload(network):
    batch = network.submit(xml())
    with pytest.raises(CdiError, match="open batch 1"):
        network.harvest()
    network.approve(batch)
    with pytest.raises(CdiError, match="unapprove 1"):
        network.submit(xml("b"))


def test_a_batch_waits_for_vocabularies_and_needs_no_new_harvest(bare):
    bare.register()
    bare.csw.put(record("a"))
    bare.csw.put(record("b", **BAD_CODE))
    batch, requests = bare.harvest(), len(bare.csw.requests)
    assert (batch.status, "P02" in batch.waits_for) == ("checking", True)
    with pytest.raises(CdiError, match="waits for"):
        bare.approve(batch)
    bare.load_vocabularies()
    (batch,) = bare.intake.recheck_waiting()
    assert (batch.status, counts(batch), len(bare.csw.requests)) == ("review", {"new": 1, "invalid": 1}, requests)
    assert bare.errors(batch) == [("b", "unknown-code")]


def test_a_recheck_reopens_a_rejected_batch_but_not_an_outdated_one(network):
    older = network.submit(xml("a", author=NORDIC.partner, title="Old"))
    newer = network.submit(xml("a", author=NORDIC.partner))
    network.set(codes=[90001, 90003])
    with pytest.raises(CdiError, match="Batch 2 has come since"):
        network.intake.recheck(older.id)
    batch = network.intake.recheck(newer.id)
    assert (newer.status, batch.status, counts(batch), network.errors(batch)) == ("rejected", "review", {"new": 1}, [])


def test_the_second_harvest_starts_a_week_before_the_first(network):
    network.csw.put(record())
    first = network.release(network.harvest())
    second = network.harvest()
    assert (first.since, second.since) == (None, first.started_at.date() - timedelta(days=7))
    assert (second.status, second.counts.received) == ("empty", 0)
    assert counts(network.harvest(full=True)) == {"unchanged": 1}


def test_a_harvest_that_leaves_a_gap_moves_no_watermark(network):
    network.csw.put(record("old"))
    network.csw.put(record("recent", revision_date=TODAY))
    network.release(network.harvest(date.fromisoformat(TODAY), sweep=False))
    assert counts(network.harvest()) == {"new": 1, "unchanged": 1}


def test_a_new_address_is_harvested_in_full(network):
    network.csw.put(record())
    network.release(network.harvest())
    network.set(url=f"{network.url}-new")
    assert counts(network.harvest()) == {"unchanged": 1}


def test_an_incomplete_batch_may_be_promoted_but_moves_no_watermark(network):
    for local_id in "abcde":
        network.csw.put(record(local_id))
    network.csw.unfit = {f"{URN_PREFIX}d", f"{URN_PREFIX}e"}
    batch = network.release(network.harvest())
    assert (batch.complete, counts(batch), "LOCAL:d is missing" in batch.shortfall) == (False, {"new": 3}, True)
    network.csw.unfit = set()
    assert counts(network.harvest()) == {"new": 2, "unchanged": 3}


def test_a_failed_harvest_is_not_an_empty_one_and_blocks_nothing(network):
    network.csw.put(record())
    network.csw.faults = dict.fromkeys([1, 2, 3, 4], replying(b"<html/>"))
    assert network.harvest().status == "failed"
    assert counts(network.harvest()) == {"new": 1}


def test_an_invalid_record_is_asked_for_until_it_is_mended_and_alarms_once(network):
    network.csw.put(record(**BAD_CODE))
    assert network.harvest().status == "rejected"
    network.csw.put(record(**BAD_CODE, metadata_date=TODAY))
    for _ in range(2):
        again = network.harvest()
        assert (again.status, network.errors(again)) == ("empty", [("a", "unknown-code")])
    network.csw.put(record(**BAD_CODE, title="Another try"))
    assert network.harvest().status == "rejected"
    network.csw.put(record())
    assert counts(network.release(network.harvest())) == {"new": 1}
    assert network.harvest().counts.received == 0


@pytest.mark.parametrize("undo", ["remove", "roll_back"])
def test_what_was_removed_or_rolled_back_is_asked_for_again(network, undo):
    network.harvest()
    network.csw.put(record())
    batch = network.harvest(full=True)
    getattr(network, undo)(network.release(batch) if undo == "roll_back" else batch)
    again = network.harvest()
    assert (again.since is not None, counts(again)) == (True, {"new": 1})


def test_a_record_that_matched_a_rolled_back_upload_is_asked_for_again(network):
    upload = network.release(network.submit(xml()))
    network.csw.put(record())
    assert counts(network.harvest()) == {"unchanged": 1}
    network.roll_back(upload)
    assert counts(network.harvest()) == {"new": 1}


def test_an_unchanged_source_does_not_undo_a_later_upload(network):
    network.csw.put(record())
    network.release(network.harvest())
    network.release(network.submit(xml(title="Corrected by hand")))
    assert counts(network.harvest(full=True)) == {"unchanged": 1}
    network.csw.put_xml(URN_PREFIX + "a", "2020", edited(reformatted(xml()), "13.0.0.xsd", "13.0.1.xsd"))
    assert counts(network.harvest(full=True)) == {"unchanged": 1}


def test_many_records_take_the_same_path_on_other_cores(network):
    intake = replace(network.intake, settings=network.settings.model_copy(update={"workers": 2}))
    documents = [xml(f"r{number:03}", **(BAD_CODE if number % 100 == 99 else {})) for number in range(650)]
    for number, content in enumerate(documents):
        network.csw.put_xml(f"{URN_PREFIX}r{number:03}", "2020", content)
    assert counts(network.release(intake.harvest("nordic"))) == {"new": 644, "invalid": 6}
    assert network.document("r640").unpack_record() == record("r640")
    tidied = Files([network.files(*map(reformatted, documents[:-1]), xml("r649", title="Changed"))])
    assert counts(intake.submit("nordic", tidied)) == {"unchanged": 643, "updated": 1, "invalid": 6}


def test_a_rolled_back_record_is_not_asked_for_once_an_upload_has_taken_its_place(network):
    network.csw.put(record(title="Wrong"))
    network.roll_back(network.release(network.harvest()))
    network.release(network.submit(xml(title="Right")))
    assert network.harvest(full=True).status == "empty"


def test_a_record_without_an_identifier_alarms_once(network):
    network.csw.put_xml("lost", TODAY, edited(xml(), URN_PREFIX + "a<", "<"))
    assert [network.harvest().status for _ in range(2)] == ["rejected", "empty"]


def test_a_mended_zip_makes_its_batch_complete(network):
    (archive := (folder := network.files(xml("a"))) / "more.zip").write_bytes(b"cut")
    assert not network.intake.submit("nordic", Files([folder])).complete
    with zipfile.ZipFile(archive, "w") as mended:
        mended.writestr("b.xml", xml("b"))
    batch = network.intake.submit("nordic", Files([archive]))
    assert (batch.complete, batch.shortfall, counts(batch)) == (True, None, {"new": 2})


def test_lists_that_come_during_a_harvest_are_used(bare):
    bare.register()
    bare.csw.put(record())
    bare.csw.faults[1] = lambda exchange, answer: (bare.load_vocabularies(), exchange.reply(answer))
    assert counts(bare.harvest()) == {"new": 1}
