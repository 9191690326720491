import pytest

from cdi_core.errors import CdiError
from cdi_core.geometry import Box
from cdi_core.record import Term
from cdi_core.writer import write
from cdi_service.demo.cruises import NORDIC
from tests.network import counts
from tests.planted import planted, recall_and_precision
from tests.samples import copy_of, record, xml


def copy(original, local_id, **changes):
    return write(copy_of(original, local_id, **changes))


def theirs(original, local_id, **changes):
    return copy(original, local_id, author=NORDIC.partner, **changes)


@pytest.fixture
def two(network):
    network.register("fjord", [90003])
    return network


def test_copies_within_a_batch_are_grouped_and_wait(network):
    batch = network.submit(xml("a"), copy("a", "b"), copy("a", "c", title="Renamed"), xml("d"))
    assert (batch.status, counts(batch)) == ("decisions", {"new": 2, "duplicates": 2})
    assert network.pairs(batch) == [("b", "a", "exact"), ("c", "a", "near")]
    with pytest.raises(CdiError, match="cdi batch duplicates 1"):
        network.approve(batch)
    assert network.decide(batch, "drop", "b").status == "decisions"
    assert counts(network.release(network.decide(batch, "keep", "c"))) == {"new": 3, "dropped": 1}
    assert network.production().keys() == {"a", "c", "d"}


@pytest.mark.parametrize("places", [2, -1])
def test_a_renamed_file_is_an_exact_copy(network, places):
    original = xml("CAST_17", title="Cast CAST_17")
    renamed = (
        original.replace(b"LOCAL:CAST_17", b"LOCAL:OTHER", 2) if places == 2 else original.replace(b"CAST_17", b"OTHER")
    )
    assert network.pairs(network.submit(original, renamed)) == [("OTHER", "CAST_17", "exact")]


def test_either_of_a_pair_can_be_dropped_but_never_both(network):
    batch = network.submit(xml("a"), copy("a", "b"), xml("c"))
    with pytest.raises(CdiError, match="no twin of it would be left"):
        network.decide(batch, "drop", "a", "b")
    with pytest.raises(CdiError, match="'c' is no duplicate"):
        network.decide(batch, "drop", "b", "c")
    network.release(network.decide(batch, "drop", "a"))
    assert network.production().keys() == {"b", "c"}


def test_a_chain_of_near_records_can_be_dropped_at_once(network):
    times = [f"2020-05-01T12:{minute}:00" for minute in (10, 20, 30, 40)]
    batch = network.submit(*(copy("a", f"r{n}", start=time, end=time) for n, time in enumerate(times)))
    assert counts(network.release(network.decide(batch, "drop"))) == {"new": 1, "dropped": 3}


def test_a_decision_can_be_changed_until_approval(network):
    batch = network.submit(xml("a"), copy("a", "b"))
    assert [counts(network.decide(batch, verdict, "b")) for verdict in ("drop", "keep", "drop")] == [
        {"new": 1, "dropped": 1},
        {"new": 2},
        {"new": 1, "dropped": 1},
    ]
    assert (network.pairs(batch), network.pairs(batch, decided=True)) == ([], [("b", "a", "exact")])


def test_a_records_own_update_is_no_duplicate_and_old_versions_have_no_twins(network):
    network.release(network.submit(xml("a")))
    moved = xml("a", start="2000-01-01T10:00:00", end="2024-01-01")
    assert counts(network.release(network.submit(moved, copy("a", "b")))) == {"updated": 1, "new": 1}


def test_across_providers_only_the_later_batch_is_held(two):
    first, second = two.submit(xml("a")), two.submit(theirs("a", "a"), provider="fjord")
    assert (first.status, second.status) == ("review", "decisions")
    assert two.submit(xml("more")).status == "review"
    (pair,) = two.json("batch", "duplicates", second.id)
    assert pair.items() >= {"local_id": "a", "other_provider": "nordic", "other_local_id": "a", "kind": "exact"}.items()
    two.release(two.decide(second, "keep"))
    assert two.release(first).status == "promoted"


def test_promotion_sends_a_batch_back_when_a_duplicate_has_appeared(two):
    first, second = two.submit(xml("a")), two.submit(theirs("b", "theirs"), provider="fjord")
    two.approve(second)
    two.submit(xml("b"))
    two.approve(first)
    assert [batch.status for batch in two.promote()] == ["promoted", "decisions"]
    assert (two.pairs(second), two.production().keys()) == ([("theirs", "b", "exact")], {"a", "b"})


@pytest.mark.parametrize(("verdict", "again"), [("keep", "review"), ("drop", "empty")])
def test_a_decision_is_remembered_until_either_record_changes(network, verdict, again):
    network.release(network.submit(xml("a")))
    network.remove(network.decide(network.submit(copy("a", "b")), verdict))
    batch = network.submit(copy("a", "b", metadata_date="2024-01-01"))
    assert batch.status == again
    if batch.status == "review":
        network.remove(batch)
    batch = network.submit(copy("a", "b", title="Changed"))
    assert batch.status == "decisions"
    network.remove(batch)
    network.release(network.submit(xml("a", title="Changed")))
    assert network.submit(copy("a", "b")).status == "decisions"


def test_a_kept_pair_is_asked_about_again_when_the_twin_changes(network):
    network.release(network.decide(network.submit(xml("a"), copy("a", "b")), "keep"))
    assert network.pairs(network.submit(xml("a", title="Changed"))) == [("a", "b", "near")]


@pytest.mark.parametrize("harvested", [True, False])
def test_a_dropped_duplicate_comes_back_when_its_twin_goes(two, harvested):
    def next_batch():
        return two.harvest() if harvested else two.submit(xml("other"))

    twin = two.release(two.submit(theirs("a", "twin"), provider="fjord"))
    two.csw.put(record("a"))
    two.release(two.decide(two.harvest() if harvested else two.submit(xml("a"), xml("other")), "drop", "a"))
    assert next_batch().status == "empty"
    two.roll_back(twin)
    assert two.release(next_batch()).counts.new == 1
    assert ("a" in two.production(), next_batch().status) == (True, "empty")


def test_a_drop_whose_twin_went_before_promotion_is_reviewed_again(two):
    first = two.submit(theirs("a", "twin"), provider="fjord")
    second = two.decide(two.submit(xml("a")), "drop")
    two.remove(first)
    sent_back = two.release(second)
    assert (sent_back.status, counts(sent_back), two.production()) == ("review", {"new": 1}, {})


def test_a_drop_can_be_taken_back_after_its_batch_has_ended(network):
    batch = network.release(network.decide(network.submit(xml("a"), copy("a", "b")), "drop"))
    network.decide(batch, "keep", "b")
    assert counts(network.submit(xml("c"))) == {"new": 2}


def test_a_corrected_upload_can_end_a_duplicate(network):
    network.submit(xml("a"), copy("a", "b"))
    batch = network.submit(xml("b"))
    assert (batch.status, network.pairs(batch)) == ("review", [])


@pytest.mark.parametrize(
    "changes", [{"revision_date": "1999-01-01"}, {"access": (Term("CB"),)}, {"boxes": (Box(1.5, 1.5, 2.5, 2.5),)}]
)
def test_a_doubtful_update_waits_for_a_decision(network, changes):
    restricted = {"access": (Term("RS", "by negotiation"),)}
    network.csw.put(record(**restricted))
    network.release(network.harvest())
    network.csw.put(record(**restricted | changes))
    batch = network.harvest(full=True)
    assert network.pairs(batch) == [("a", "a", "update")]
    network.release(network.decide(batch, "drop", "a"))
    batch = network.harvest()
    assert (network.production(), counts(batch)) == ({"a": 1}, {"dropped": 1})
    network.decide(batch, "keep", "a")
    network.release(network.harvest())
    assert network.production() == {"a": 2}


def test_the_commands(network):
    folder = network.files(xml("a"), copy("a", "b"), copy("a", "c", title="Renamed"))
    network.cdi("submit", "nordic", folder)
    assert network.cdi("batch", "duplicates", 1).stdout.decode().splitlines()[:2] == [
        "a of nordic, from this batch:",
        "  b: exact duplicate: the same content under another id",
    ]
    network.cdi("batch", "keep", 1, status=2)
    assert network.json("batch", "drop", 1, "b")[0]["counts"]["duplicates"] == 1
    assert network.json("batch", "keep", 1, "--all")[0]["status"] == "review"
    assert [one["outcome"] for one in network.json("batch", "records", 1)] == ["new", "dropped", "new"]


def test_planted_copies_are_found_and_look_alikes_are_not(two):
    two.set(codes=[90001, 90002])
    originals, plants = planted(300, seed=5)
    two.release(two.submit(*map(write, originals)))
    pairs = []
    for provider, from_partner in [("nordic", False), ("fjord", True)]:
        batch = two.submit(
            *(write(one) for one in plants if (one.author == NORDIC.partner) == from_partner), provider=provider
        )
        assert batch.counts.invalid == 0
        pairs += [pair[:2] for pair in two.pairs(batch)]
    recall, precision = recall_and_precision(plants, pairs)
    assert (recall >= 0.99, precision >= 0.95) == (True, True), (recall, precision)


def at(local_id, minute):
    return copy("a", local_id, start=f"2020-05-01T12:{minute}:00", end=f"2020-05-01T12:{minute}:00")


def test_a_kept_pair_hides_no_other(network):
    batch = network.decide(network.submit(at("a", 10), at("b", 30), at("c", 20)), "keep", "c")
    assert (batch.status, network.pairs(batch)) == ("decisions", [("c", "b", "near")])


def test_one_word_settles_a_group(network):
    batch = network.submit(*(copy("a", f"r{number}") for number in range(40)))
    assert counts(network.release(network.decide(batch, "keep"))) == {"new": 40}


def test_a_later_drop_does_not_undo_an_earlier_keep(two):
    two.release(two.submit(at("a", 10)))
    other = two.submit(theirs("x", "x"), provider="fjord")
    batch = two.decide(two.submit(at("b", 20)), "keep")
    two.submit(theirs("a", "z", start="2020-05-01T12:30:00", end="2020-05-01T12:30:00"), provider="fjord")
    two.release(two.decide(two.release(batch), "drop", "b"))
    two.remove(other)
    assert counts(two.submit(at("b", 20))) == {"new": 1}


def test_after_a_keep_the_other_of_the_pair_can_still_be_dropped(network):
    batch = network.decide(network.submit(xml("a"), copy("a", "b")), "keep", "b")
    assert network.pairs(batch, decided=True) == [("b", "a", "exact")]
    network.release(network.decide(batch, "drop", "a"))
    assert network.production().keys() == {"b"}


def test_a_record_that_came_back_is_announced_and_survives_a_removal(network):
    network.release(network.decide(network.submit(xml("a"), copy("a", "b")), "drop"))
    network.withdraw("a")
    network.remove(network.harvest())
    batch = network.harvest()
    assert (counts(batch), batch.notice.endswith(": b.")) == ({"new": 1}, True)


def test_a_roll_back_forgets_its_keeps(network):
    network.release(network.submit(xml()))
    older = xml(revision_date="1999-01-01")
    network.roll_back(network.release(network.decide(network.submit(older), "keep")))
    assert network.submit(older).status == "decisions"
