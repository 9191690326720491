from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from cdi_core.geometry import Area, Box, Track
from cdi_core.reader import read
from cdi_core.record import Activity, Depths, Format, Link, QualityReport, Resolution, Term
from cdi_core.times import earliest
from cdi_core.writer import INSPIRE_REPORTS, write
from cdi_core.xml import parse
from cdi_service.demo.cruises import NORDIC, PACIFIC, cruises
from tests import samples
from validation.schema import schema_findings


def fields(content):
    record, faults = read(parse(content))
    assert not faults
    return record


words = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=12)
phrases = st.lists(words, min_size=1, max_size=3).map(" ".join)
terms = st.builds(Term, st.text("ABC019", min_size=1, max_size=5), phrases)
longitudes, latitudes, sizes = st.floats(-180, 180), st.floats(-90, 90), st.floats(0, 12_000)
dates = st.dates().map(str)
times = dates | st.datetimes().map(lambda time: time.isoformat()) | st.sampled_from(["2003", "2013-05-03+02:00"])


def some(strategy, least=0):
    return st.lists(strategy, min_size=least, max_size=least + 3).map(tuple)


lines = some(st.tuples(longitudes, latitudes), 4)
changes = st.fixed_dictionaries(
    {
        "local_id": words,
        "title": phrases,
        "abstract": st.lists(phrases, min_size=1, max_size=3).map("\n".join),
        "revision_date": times,
        "start": times,
        "end": st.none() | times,
        "originators": some(st.builds(replace, st.just(NORDIC.partner), phone=phrases, fax=phrases, name=phrases)),
        "parameters": some(terms),
        "projects": some(terms),
        "access": some(terms),
        "cruise": st.none() | st.builds(Activity, phrases, words, dates),
        "station": st.none() | st.builds(Activity, phrases, words, st.none() | times),
        "cruise_reports": some(terms),
        "edmed_entries": some(terms),
        "boxes": some(st.builds(Box, longitudes, longitudes, latitudes, latitudes)),
        "tracks": some(st.builds(Track, lines, phrases, phrases)),
        "areas": some(st.builds(Area, lines, some(lines), phrases)),
        "depths": st.none() | st.builds(Depths, st.none() | sizes, sizes, terms, st.none() | sizes),
        "resolutions": st.tuples(
            *(st.builds(Resolution, st.just(d), sizes, st.just("ULAA")) for d in ["time", "horizontal"])
        ),
        "formats": some(st.builds(Format, terms, phrases)),
        "links": some(
            st.builds(Link, st.just("https://example.org/?a=1&b=2"), phrases, words, st.just("URL"), st.none() | sizes)
        ),
        "quality_reports": some(st.builds(QualityReport, phrases, dates, phrases, st.none() | st.booleans())).map(
            lambda reports: reports + INSPIRE_REPORTS
        ),
    }
)


@given(changes)
def test_what_is_written_fits_the_schema_and_reads_back_the_same(changed):
    record = replace(samples.STATION, **changed)
    content = write(record)
    assert schema_findings(parse(content)) == []
    assert fields(content) == record


@pytest.mark.parametrize("centre", [NORDIC, PACIFIC])
def test_a_whole_cruise_reads_back_the_same(centre):
    cruise = list(islice(cruises(centre), 20))
    assert {record.geometry_type for record in cruise} == {"point", "curve", "surface"}
    assert [fields(write(record)) for record in cruise] == cruise


def test_a_box_around_the_antimeridian_is_the_narrow_one():
    box = Box.around([(179.5, -10), (-179.0, -12), (178.0, -11)])
    assert (box, box.crosses_antimeridian, box.is_point) == (Box(178.0, -179.0, -12, -10), True, False)
    assert Box.around([(-1, 50), (2, 51), (0, 52)]) == Box(-1, 2, 50, 52)
    assert Box.around([(4.5, 52)]).is_point


def test_coordinates_are_written_with_two_decimals_and_no_exponent():
    content = samples.xml(boxes=(Box(10.5, 11, 1e-7, 2.125),))
    assert all(f">{number}<".encode() in content for number in ["10.50", "11.00", "0.0000001", "2.125"])


def test_values_wrapped_in_white_space_or_split_by_comments_are_read_whole():
    content = samples.edited(samples.xml("ab"), ">urn:SDN:CDI:LOCAL:ab<", ">\n  urn:SDN:CDI:LOCAL:a<!-- x -->b\n<")
    content = samples.edited(content, ">Tromsø<", "><!-- city -->Trom<!-- x -->sø <")
    assert fields(content) == samples.record("ab")


@pytest.mark.parametrize(
    ("written", "instant"),
    [
        ("2003", "2003-01-01T00:00:00+00:00"),
        ("2003-05", "2003-05-01T00:00:00+00:00"),
        ("2013-05-03+02:00", "2013-05-03T00:00:00+02:00"),
        ("2024-01-17T21:54:00.000Z", "2024-01-17T21:54:00+00:00"),
        ("2024-01-17T24:00:00", "2024-01-18T00:00:00+00:00"),
    ],
)
def test_times(written, instant):
    assert earliest(written).isoformat() == instant


def test_the_official_example_gives_every_field(data):
    record = fields((data / "cdi/cdi11_maris_example_good.xml").read_bytes())

    def codes(terms):
        return [term.code for term in terms]

    assert (record.local_id, record.dataset_id, record.geometry_type) == ("MARIS-TEST", "MARIS-TEST", "curve")
    assert (record.metadata_date, record.revision_date) == ("2010-04-23", "2012-04-16")
    assert [party.edmo_code for party in (record.author, record.custodian, record.distributor)] == [1, 634, 631]
    assert [party.edmo_code for party in record.originators] == [18, 70, 181, 354, 464]
    assert (codes(record.parameters), codes(record.instruments)) == (["ATVS", "AMON", "CHUM"], ["13", "POS04"])
    assert (codes(record.projects), codes(record.access)) == (["8857", "8889", "7576"], ["LS", "LI", "LS"])
    assert codes([record.platform_class, record.horizontal_datum]) == ["75", "4326"]
    assert (record.cruise.id, record.station.id, record.station.date) == ("CRUISE01", "STATION01", "2009-05-15")
    assert codes(record.cruise_reports + record.edmed_entries) == ["20127023", "973"]
    assert record.boxes[1] == Box(106.574831, 114.842479, 5.916728, 17.636232)
    assert [Box.around(track.positions) for track in record.tracks] == list(record.boxes)
    assert (record.start, record.end) == ("2009-01-01T00:00:00", "2009-06-24T17:36:01")
    assert record.depths == Depths(0, 100, Term("D08", "sea level"), 150)
    assert [(one.dimension, one.value, one.unit) for one in record.resolutions] == [
        ("vertical", 20, "UTHZ"),
        ("track", 50, "ULAA"),
        ("time", 35, "UTAA"),
        ("horizontal", 50, "ULAA"),
    ]
    assert [(one.name.code, one.version) for one in record.formats] == [("ODV", "0.3"), ("MEDATLAS", "1")]
    assert [(one.method, one.size_mb) for one in record.links] == [("downloadRegistration", 123), ("URL", None)]
    assert [(one.date, one.passed) for one in record.quality_reports[1:]] == [("2012-12-04", True)] * 2


def test_every_real_cdi_can_be_written_as_profile_13(data):
    profiles = set()
    for path in (data / "cdi").glob("cdi*.xml"):
        record = fields(path.read_bytes())
        profiles.add(record.profile)
        assert schema_findings(parse(write(record))) == [], path.name
        again = fields(write(record))
        assert set(again.quality_reports) >= set(record.quality_reports)
        assert replace(again, profile=record.profile, quality_reports=record.quality_reports) == record, path.name
    assert profiles == {None, "7.0.0", "10.0.0", "13.0.0"}
