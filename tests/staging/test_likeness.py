from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from cdi_core.geometry import Box
from cdi_core.reader import read
from cdi_core.record import Depths, Term
from cdi_core.settings import Settings
from cdi_core.xml import parse
from cdi_service.demo.cruises import NORDIC
from staging import likeness
from staging.footprints import cells_around, footprint_of
from staging.neighbours import Known, Neighbours, reach
from tests.samples import record

SETTINGS = Settings()


def cast(at=(4.123, 52.456), time="2020-05-01T12:00:00", depths=(0, 100), gear="130", measured="AHGT TEMP", **more):
    changes = {"boxes": (Box(*at) if len(at) == 4 else Box.around([at]),), "start": time, "end": time}
    changes |= {"instruments": tuple(map(Term, gear.split())), "parameters": tuple(map(Term, measured.split()))}
    return footprint_of(record(**changes | {"depths": depths and Depths(*map(float, depths))} | more))


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ({}, {"time": "2020-05-01T12:15:00", "at": (4.123, 52.5)}, True),
        ({}, {"time": "2020-05-01T12:15:01"}, False),
        ({}, {"at": (4.123, 52.502)}, False),
        ({}, {"time": "2020-05-01T14:00:00+02:00"}, True),
        ({"time": "2020-04-30T23:55:00"}, {"time": "2020-05-01T00:05:00"}, True),
        ({}, {"time": "2020-05-01"}, True),
        ({"time": "2020-05-02"}, {"time": "2020-05-01"}, False),
        ({}, {"time": "2020-05-01T00:00:00"}, False),
        ({}, {"time": "2020-05-01T00:00:00", "author": NORDIC.partner}, True),
        ({"at": (4.149, 2.049)}, {"at": (4.1, 2.0)}, True),
        ({"at": (4.0, 50.06)}, {"at": (4.0, 50.0)}, False),
        ({"at": (179.99, -30.001)}, {"at": (-179.99, -30.001)}, True),
        ({"at": (10, 89.99)}, {"at": (-170, 89.99)}, True),
        ({}, {"gear": "132"}, False),
        ({}, {"gear": "999 POS03"}, True),
        ({"gear": "130 POS03"}, {"gear": "132 POS03"}, False),
        ({}, {"measured": "AHGT PSAL"}, False),
        ({}, {"depths": None}, True),
        ({"depths": (10, 10)}, {"depths": (11, 11)}, False),
        ({"depths": (10.2, 10.2)}, {"depths": (10, 10)}, True),
        ({"depths": (0.25, 0.25)}, {"depths": (0.5, 0.5)}, False),
        ({}, {"depths": (100, 200)}, False),
        ({}, {"end": "2020-05-01T13:30:00"}, True),
        ({"at": (1, 5, 50, 52)}, {"at": (1, 5, 50, 52), "end": "2020-06-01T00:00:00"}, False),
        ({"at": (1, 5, 50, 52)}, {"at": (1, 9, 50, 52)}, False),
    ],
)
def test_near(a, b, expected):
    a, b = cast(**a), cast(**b)
    assert bool(likeness.near(a, b, SETTINGS)) == bool(likeness.near(b, a, SETTINGS)) == expected
    assert not expected or cells_around(b, 0, 0)[0] in reach(a, SETTINGS)


def test_time_and_distance_are_settings():
    a, b = cast(), cast(time="2020-05-01T12:50:00", at=(4.123, 52.6))
    assert likeness.near(a, b, Settings(duplicate_minutes=60, duplicate_km=20))[:2] == [
        "16.0 km apart",
        "50 minutes apart",
    ]


@settings(max_examples=20)
@given(st.randoms(use_true_random=True), st.sampled_from([(179.97, 0), (0, 89.9), (4, 52)]))
def test_the_index_finds_what_trying_every_pair_finds(random, middle):
    def footprint():
        place = (middle[0] + random.uniform(0, 0.1) + 180) % 360 - 180, middle[1] + random.uniform(0, 0.1)
        time = random.choice(
            ["2020-05-01", "2020-05-01T00:00:00", *(f"2020-05-01T23:{m}:00" for m in range(10, 60, 7))]
        )
        top = random.randrange(12) / 2
        depths = random.choice([None, (top, top), (top, top + 1), (top, top + 3)])
        at = tuple(round(degrees, random.choice([1, 4])) for degrees in place)
        return cast(
            at,
            time,
            depths,
            random.choice(["130", "132", ""]),
            author=random.choice([NORDIC.partner, NORDIC.organisation]),
        )

    everything = [Known(n, (1, str(n)), b"", cells_around(one := footprint(), 0, 0)[0], one) for n in range(120)]
    index = Neighbours(everything, SETTINGS)
    for own in everything:
        found = {twin.other.entry_id for twin in index.twins(own, reach(own.footprint, SETTINGS), 999)}
        assert found == {
            n for n, *_, other in everything if n != own.entry_id and likeness.near(own.footprint, other, SETTINGS)
        }


@pytest.mark.parametrize(
    ("changes", "pairs"),
    [
        (lambda n: {}, 9_999),
        (lambda n: {"depths": (n * 1.0, n * 1.0)}, 0),
        (lambda n: {"depths": (n * 2.0, n * 2.0 + 2)}, 0),
        (lambda n: {"box": (4.123, 4.123, *[52.456 + n // 5000 * 0.07] * 2)}, 9_998),
    ],
    ids=["one stack", "sensors", "layers", "two stacks"],
)
def test_ten_thousand_at_one_place_and_time_take_few_comparisons(changes, pairs, monkeypatch):
    base, calls, near = cast(), [], likeness.near
    monkeypatch.setattr(likeness, "near", lambda *pair: calls.append(0) or near(*pair))
    prints = [replace(base, likeness=b"%d" % n, **changes(n)) for n in range(10_000)]
    everything = [Known(n, (1, str(n)), b"", cells_around(base, 0, 0)[0], one) for n, one in enumerate(prints)]
    index = Neighbours(everything, SETTINGS)
    twins = [twin for own in everything for twin in index.twins(own, reach(base, SETTINGS), 1, before=own.entry_id)]
    assert len(twins) == pairs
    assert {twin.other.entry_id for twin in twins} <= {0, 5000}
    assert len(calls) < 50_000


@pytest.mark.parametrize(
    ("published", "update", "doubt"),
    [
        ({"revision_date": "2021-02-01"}, {"revision_date": "2021-01-31"}, "is older than the published 2021-02-01"),
        ({"revision_date": "2021-02-01T10:00:00"}, {"revision_date": "2021-02-01"}, None),
        ({"access": (Term("LS"), Term("RS"))}, {"access": (Term("LS"),)}, "loosens access from LS, RS to LS"),
        ({"access": (Term("UN"),)}, {"access": (Term("RS"),)}, None),
        ({}, {"at": (4.123, 53.456)}, "by 111 km"),
        ({"at": (179.99, 0)}, {"at": (-179.99, 0)}, None),
        ({"at": (170, -170, 0, 5)}, {"at": (-175, -160, 0, 5)}, None),
        ({"time": "2020-05"}, {"time": "2020-05-17T10:00:00"}, None),
        ({}, {"time": "2020-04-01T12:00:00"}, "by 30 days"),
        ({}, {"time": "2020-05-01T14:00:00", "end": "2024-01-01"}, None),
    ],
)
def test_doubts(published, update, doubt):
    found = list(likeness.doubts(cast(**update), cast(**published), SETTINGS))
    assert [doubt in one for one in found] == [True] if doubt else found == []


def test_real_records(data):
    def real(name):
        return footprint_of(read(parse((data / f"cdi/cdi13_utm_{name}.xml").read_bytes())).record)

    for a, b in combinations([real(f"29SG20240115_{name}") for name in ["adcp", "ffe", "mag", "mbe", "mcs"]], 2):
        assert (a.box == b.box, a.likeness == b.likeness, likeness.near(a, b, SETTINGS)) == (True, False, None)
    for name in ["29SG20231106_xbt_01", "29SG20231106_xbt_02", "29SG20231106_xbt_03"]:
        assert (
            len([doubt for doubt in likeness.doubts(real(f"{name}_sameid"), real(name), SETTINGS) if "moves" in doubt])
            == 2
        )
