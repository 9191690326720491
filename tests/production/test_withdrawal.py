import pytest

from cdi_core.errors import CdiError
from tests.network import counts
from tests.samples import record, xml


def test_a_withdrawn_record_stays_out_until_it_changes(network):
    network.csw.put(record())
    network.release(network.harvest())
    network.withdraw("a")
    for batch in (network.harvest(full=True), network.submit(xml())):
        assert (batch.status, counts(batch)) == ("empty", {"dropped": 1})
        assert network.errors(batch, warnings=True) == [("a", "withdrawn")]
    network.release(network.submit(xml(title="Cleared for release")))
    assert network.production() == {"a": 2}


def test_reinstating_brings_back_the_same_version(network):
    network.release(network.submit(xml("a"), xml("12:b")))
    network.withdraw("urn:SDN:CDI:LOCAL:a", "90001:a", "12:b")
    with pytest.raises(CdiError, match="was withdrawn"):
        network.document("a")
    network.reinstate("a", "90001:12:b")
    assert network.production() == {"a": 1, "12:b": 1}


def test_one_unknown_id_withdraws_nothing(network):
    network.release(network.submit(xml()))
    with pytest.raises(CdiError, match="no promoted record 'typo'"):
        network.withdraw("a", "typo")
    assert network.production() == {"a": 1}


def test_no_roll_back_publishes_a_withdrawn_record(network):
    network.release(network.submit(xml("a"), xml("b")))
    network.withdraw("a")
    second = network.release(network.submit(xml("a", title="Two"), xml("b", title="Two")))
    network.withdraw("b")
    network.roll_back(second)
    assert network.production() == {}
    network.reinstate("a", "b")
    assert network.production() == {"a": 1, "b": 1}


@pytest.mark.parametrize("undo", ["roll back first", "remove", "roll back"])
def test_content_from_before_a_withdrawal_never_ends_it(network, undo):
    network.csw.put(record(title="One"))
    network.release(network.harvest())
    network.csw.put(record(title="Two"))
    batch = network.harvest(full=True)
    if undo == "roll back first":
        network.roll_back(network.release(batch))
    network.withdraw("a")
    if undo == "remove":
        network.remove(batch)
    elif undo == "roll back":
        network.roll_back(network.release(batch))
    assert (counts(network.harvest()), network.production()) == ({"dropped": 1}, {})


def test_a_second_withdrawal_outranks_what_was_staged_during_the_first(network):
    network.release(network.submit(xml()))
    network.withdraw("a")
    batch = network.submit(xml(title="Two"))
    network.reinstate("a")
    network.withdraw("a")
    assert (counts(network.release(batch)), network.production()) == ({"dropped": 1}, {})
