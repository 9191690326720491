from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from cdi_core import audit
from cdi_core.errors import CdiError
from cdi_service.demo.cruises import NORDIC
from harvester.files import Files
from staging import review
from tests.network import counts
from tests.samples import record, xml


def test_only_approved_batches_are_promoted(network):
    batch = network.submit(xml())
    with pytest.raises(CdiError, match="--data-ready"):
        review.approve(network.database, batch.id, data_ready=False, actor="tester")
    network.approve(batch)
    review.unapprove(network.database, batch.id, actor="tester")
    assert (network.promote(), network.production()) == ([], {})


def test_moves_out_of_turn_are_refused(network):
    batch = network.submit(xml())
    with pytest.raises(CdiError, match="cannot be rolled back: its status is review"):
        network.roll_back(batch)
    network.release(batch)
    for act in (network.approve, network.remove):
        with pytest.raises(CdiError, match="its status is promoted"):
            act(batch)


def test_ids_and_version_numbers_are_never_reused(network):
    network.roll_back(network.release(network.submit(xml("a"))))
    assert network.production() == {}
    network.release(network.submit(xml("b"), xml("a")))
    assert [(one.cdi_id, one.local_id, one.version) for one in network.listings()] == [(1, "a", 2), (2, "b", 1)]


def test_roll_back_names_the_later_batch_in_its_way(network):
    first = network.release(network.submit(xml("a", title="One"), xml("b")))
    second = network.release(network.submit(xml("a", title="Two")))
    network.release(network.submit(xml("unrelated")))
    with pytest.raises(CdiError, match="batch 2 later changed 1 of its records"):
        network.roll_back(first)
    network.roll_back(second)
    assert (network.titles()["a"], network.document("a", 2).unpack_record().title) == ("One", "Two")
    network.roll_back(first)
    assert network.production() == {"unrelated": 1}


def test_promotion_works_out_new_and_updated_afresh(network):
    first = network.release(network.submit(xml()))
    second = network.submit(xml(title="Two"))
    network.roll_back(first)
    assert (counts(second), counts(network.release(second))) == ({"updated": 1}, {"new": 1})


def test_promotions_at_once_promote_each_batch_once(network):
    network.register("fjord", [90003])
    network.approve(network.submit(xml("a"), xml("b")))
    network.approve(network.submit(xml("c", author=NORDIC.partner), provider="fjord"))
    with ThreadPoolExecutor(4) as pool:
        promoted = [batch.id for batches in pool.map(lambda _: network.promote(), range(4)) for batch in batches]
    assert sorted(promoted) == [1, 2]
    assert [(one.cdi_id, one.version) for one in network.listings()] == [(1, 1), (2, 1), (3, 1)]


def test_the_audit_trail_says_who_did_what(network):
    batch = network.submit(xml())
    review.approve(network.database, batch.id, data_ready=True, actor="manager")
    network.promote()
    network.withdraw("a")
    with network.database.read() as connection:
        events = [(event.actor, event.action, event.batch) for event in audit.trail(connection, provider_id=1)]
    assert events == [
        ("tester", "add provider", None),
        ("tester", "submit", 1),
        ("tester", "receive", 1),
        ("tester", "check", 1),
        ("manager", "approve", 1),
        ("tester", "promote", 1),
        ("tester", "withdraw", None),
    ]


def test_a_withdrawal_outranks_an_update_that_was_staged_before_it(network):
    network.csw.put(record())
    network.release(network.harvest())
    network.csw.put(record(title="Two"))
    batch = network.harvest(full=True)
    network.withdraw("a")
    assert (counts(network.release(batch)), network.production()) == ({"dropped": 1}, {})
    assert network.harvest(full=True).status == "empty"
    network.reinstate("a")
    assert counts(network.harvest()) == {"updated": 1}


def test_an_unchanged_record_goes_in_if_its_version_was_rolled_back_meanwhile(network):
    first = network.release(network.submit(xml("a")))
    second = network.submit(xml("a"), xml("b"))
    network.roll_back(first)
    assert (counts(network.release(second)), network.production()) == ({"new": 2}, {"a": 2, "b": 1})


def test_an_upload_that_was_still_arriving_at_approval_is_not_promoted(network):
    batch = network.submit(xml("a"))
    intake = replace(network.intake, progress=lambda *_: network.approve(batch))
    with pytest.raises(CdiError, match="its status is approved"):
        intake.submit("nordic", Files([network.files(xml("b"))]))
    network.promote()
    assert network.production() == {"a": 1}
