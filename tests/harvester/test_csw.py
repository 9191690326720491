import time
from datetime import date
from email.utils import formatdate
from itertools import count
from random import Random

import pytest

from cdi_core import limits
from cdi_core.settings import Settings
from cdi_core.writer import write
from cdi_core.xml import NAMESPACES
from harvester.client import Client, CswError
from harvester.csw import Csw, Plan
from tests.samples import CRUISE
from tests.servers.faulty_csw import FaultyCsw, cut_short, dripping, exception, replying
from tests.servers.postgresql import free_port

SINCE = date(2024, 1, 1)


def put(server, identifier, revised="2020-01-01", filler="", stamp="2020"):
    body = f"<fileIdentifier><s>{identifier}</s></fileIdentifier><dateStamp><d>{stamp}</d></dateStamp>{filler}"
    server.put_xml(identifier, revised, f'<MD_Metadata xmlns="{NAMESPACES["gmd"]}">{body}</MD_Metadata>'.encode())


def catalogue(size, seed=0, **switches):
    server, random = FaultyCsw(seed, **switches), Random(seed)
    for number in range(size):
        revised = random.choice(
            ["2020-01-01", "2020-01-01", "2021-06-30+02:00", f"2022-03-{number % 28 + 1:02}T10:00:00"]
        )
        put(server, f"urn:x:{random.choice(['A_', 'a-', 'b', "o'"])}{number}", revised)
    return server


def run(server, plan=None, credentials=None, **options):
    with server.served() as url:
        source = Csw(url, plan or Plan(), Settings(**{"harvest_page_size": 10} | options), credentials)
        return [raw.identifier for raw in source.records()], source


def assert_whole(server, plan=None, **options):
    identifiers, source = run(server, plan, **options)
    assert (sorted(identifiers), source.shortfall) == (sorted(server.revised), None)
    return source


def is_page(query):
    return query.detail == "full" and query.start > 1 and query.size > 1


def once(fault, chosen=is_page, times=1):
    left = count(times, -1)
    return lambda query: chosen(query) and next(left) > 0 and fault


@pytest.mark.parametrize("size", [0, 1, 2, 10, 11, 19, 20, 54])
@pytest.mark.parametrize("page_size", [1, 2, 10, 100])
def test_every_record_comes_once(size, page_size):
    assert_whole(catalogue(size, past_the_end="exception"), harvest_page_size=page_size)


@pytest.mark.parametrize(
    "switches",
    [
        {"page_cap": 1},
        {"page_cap": 7},
        *({"next_record": kind} for kind in ["overrun", "early", "stuck", "wraps", "negative", "absent"]),
        {"order": "shuffled"},
        {"order": "shuffled", "likes": "refused", "dates": "refused"},
        {"order": "stored"},
        {"order": "refused"},
        {"window": 30},
        {"window": 5},
        {"window": 30, "window_fault": "empty"},
        {"window": 30, "exception_status": 400, "order": "shuffled"},
        {"window": 70, "likes": "refused"},
        {"window": 70, "likes": "ignored", "dates": "ignored"},
        {"count_cap": 37},
        {"count_cap": 20, "window": 30, "past_the_end": "exception", "dates": "refused"},
        {"get_only": True, "window": 30},
        {"details": ["full"], "count_cap": 50},
        {"empty_count": "[object Object]", "window": 30},
    ],
    ids=str,
)
def test_it_copes_without_settings(switches):
    assert_whole(catalogue(120, **switches))


def test_fifty_thousand_records_of_one_date_behind_a_window_and_a_capped_count():
    server = FaultyCsw(window=15_000, count_cap=10_000, past_the_end="exception")
    for number in range(50_000):
        put(server, f"urn:SDN:CDI:LOCAL:{number}", "2024-05-01")
    assert_whole(server, Plan(SINCE), harvest_page_size=100)
    assert len(server.requests) < 1000


@pytest.mark.parametrize(
    ("switches", "says"),
    [
        ({"window": 20, "likes": "refused", "dates": "refused"}, "counted 120 records but gave 40"),
        ({"count_cap": 50, "likes": "refused", "dates": "refused"}, "stops counting at 50"),
        ({"order": "shuffled", "likes": "refused", "dates": "none", "by_id": "refused"}, "changed place"),
    ],
    ids=str,
)
def test_what_cannot_be_had_or_proved_is_said(switches, says):
    assert says in run(catalogue(120, **switches))[1].shortfall


def test_a_capped_count_is_noticed_in_a_shuffled_order_without_filters():
    assert run(catalogue(26, count_cap=25, order="shuffled", likes="ignored", dates="none"))[1].shortfall


@pytest.mark.parametrize("unfit_as", ["exception", "comment", "dropped"])
@pytest.mark.parametrize("positions", [[0], [17], [39], range(10, 22)], ids=str)
def test_a_record_that_cannot_be_sent_is_named_and_the_others_come(unfit_as, positions):
    server = catalogue(40, unfit_as=unfit_as)
    names = sorted(server.revised)
    server.unfit = {names[position] for position in positions}
    identifiers, source = run(server)
    assert set(identifiers) == set(names) - server.unfit
    first = positions[0]
    expected = (
        names[first] if unfit_as == "exception" else f"The record after {names[first - 1]}" if first else "Record 1"
    )
    assert source.shortfall.startswith(f"{expected} is missing.")


@pytest.mark.parametrize("switches", [{}, {"get_only": True}, {"get_only": True, "dates": "csw"}], ids=str)
def test_a_date_selects_the_revised_records(switches):
    server = catalogue(30, **switches)
    put(server, "on the day", "2024-01-01")
    put(server, "zoned", "2024-01-01+02:00")
    identifiers, source = run(server, Plan(SINCE))
    assert (identifiers, source.shortfall, source.notices) == (["on the day", "zoned"], None, [])


@pytest.mark.parametrize("dates", ["refused", "ignored", "none"])
def test_without_a_working_date_filter_everything_is_fetched_and_that_is_said(dates):
    assert "cannot filter by revision date" in assert_whole(catalogue(30, dates=dates), Plan(SINCE)).notices[0]


@pytest.mark.parametrize("switches", [{}, {"by_id": "refused"}, {"details": ["full"]}], ids=str)
def test_the_sweep_finds_what_dates_cannot(switches):
    server = catalogue(30, **switches)
    known = dict.fromkeys([*server.revised, "restamped", "owed", "deleted"], "2020")
    put(server, "back-dated", "1941-01-01")
    put(server, "undated", "")
    put(server, "restamped", stamp="2025")
    put(server, "owed")
    identifiers, source = run(server, Plan(SINCE, ["owed", "deleted"], known))
    assert (sorted(identifiers), source.gone) == (["back-dated", "owed", "restamped", "undated"], {"deleted"})
    assert run(server, Plan(SINCE, ["owed", "deleted"]))[0] == ["owed"]


def test_nothing_is_gone_after_an_incomplete_run():
    server = catalogue(30, unfit_as="dropped")
    server.unfit = {min(server.revised)}
    assert run(server, Plan(SINCE, (), dict.fromkeys([*server.revised, "deleted"], "2020")))[1].gone == set()


def editing(server, times):
    """Deletes early records and adds late ones, which keeps the count and shifts every page."""
    numbers, removed = count(), set()

    def edit(exchange, answer):
        for _ in range(3):
            removed.add(gone := min(server.revised))
            server.remove(gone)
            put(server, f"urn:z:{next(numbers)}")
        exchange.reply(answer)

    server.when = once(edit, times=times)
    return removed


@pytest.mark.parametrize("times", [1, 8])
def test_a_catalogue_that_changes_during_the_run_loses_nothing(times):
    server = catalogue(120)
    before, removed = set(server.revised), editing(server, times)
    identifiers, source = run(server, harvest_connections=1)
    assert (before - removed - set(identifiers), source.shortfall) == (set(), None)


@pytest.mark.parametrize("seed", range(150))
def test_any_mix_of_faults_ends_whole_or_says_what_it_lacks(seed):
    random = Random(seed)

    def maybe(*values):
        return random.choice(values[1:]) if random.random() < 0.3 else values[0]

    switches = {
        "page_cap": maybe(None, 1, 3, 7),
        "window": maybe(None, 4, 15, 33),
        "window_fault": maybe("exception", "empty"),
        "count_cap": maybe(None, 9, 25),
        "next_record": maybe("right", "overrun", "early", "stuck", "wraps", "negative", "absent"),
        "order": maybe("sorted", "shuffled", "stored", "refused"),
        "dates": maybe("text", "refused", "ignored", "none"),
        "likes": maybe("work", "refused", "ignored"),
        "by_id": maybe("works", "refused"),
        "unfit_as": random.choice(["exception", "comment", "dropped"]),
        "past_the_end": maybe("empty", "exception"),
        "exception_status": maybe(200, 400, 500),
        "get_only": maybe(False, True),
    }
    server = catalogue(random.randint(0, 60), seed, **switches)
    server.unfit = set(random.sample(sorted(server.revised), min(len(server.revised), maybe(0, 1, 3))))
    if server.revised and random.random() < 0.3:
        put(server, "undated", "")
    passing = [replying(b"Busy", 503), replying(b"", 429, {"Retry-After": "0"}), cut_short]
    server.faults = {number: random.choice(passing) for number in random.sample(range(1, 60), maybe(0, 2))}
    before = set(server.revised)
    removed = editing(server, maybe(0, 1, 2)) if len(before) > 10 else set()
    plan = random.choice([Plan(), Plan(date(2022, 1, 1), (), {"deleted": "2020"})])
    identifiers, source = run(server, plan, harvest_retries=2)
    assert len(identifiers) == len(set(identifiers))
    assert source.shortfall or set(identifiers) >= before - removed, switches
    assert source.gone <= {"deleted"}
    if switches["likes"] == "work" and switches["by_id"] == "works" and not server.unfit and not removed:
        assert source.shortfall is None, switches


@pytest.mark.parametrize(
    "fault",
    [
        replying(b"Busy", 503),
        replying(exception("Oops"), 500),
        replying(exception("Indexing, retry later")),
        replying(exception("Just once")),
        replying(b""),
        cut_short,
        lambda exchange, answer: exchange.reply(answer[:300]),
        lambda exchange, answer: exchange.reply(answer.replace(b"xmlns:geonet", b'xmlns:x="x" xmlns:geonet')),
    ],
)
def test_a_passing_fault_leaves_no_hole(fault):
    server = catalogue(35)
    server.when = once(fault, times=2)
    assert_whole(server)


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("wait", [lambda: "1", lambda: formatdate(time.time() + 2, usegmt=True)])
def test_retry_after_is_honoured_and_uses_up_no_retry(status, wait):
    server, times = catalogue(5), []
    server.when = lambda _: (
        times.append(time.monotonic()) or (len(times) == 1 and replying(b"", status, {"Retry-After": wait()}))
    )
    assert_whole(server, harvest_retries=0)
    assert times[1] - times[0] > 0.9


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (replying(b"<!doctype html><title>Portal</title><p>Welcome"), "an HTML page"),
        (replying(exception("Index\n is down")), "refused the request: NoApplicableCode Index is down"),
        (replying(exception("Bad"), 400), "Bad"),
        (replying(b"<html/>", 404), "HTTP 404"),
        (replying(b"", 301, {"Location": "/elsewhere"}), "redirects to /elsewhere"),
        (replying(b"", 429, {"Retry-After": "86400"}), "left alone"),
        (replying(b"<Capabilities/>"), "answered with Capabilities"),
        (replying(b'<GetRecordsResponse><SearchResults numberOfRecordsMatched="[object Object]"/></GetRecordsResponse>'), "no count"),
        (replying(b'<!DOCTYPE a [<!ENTITY e "x">]><GetRecordsResponse>&e;</GetRecordsResponse>'), "entity"),
        (replying(b""), "it is empty"),
        (replying(b"<GetRecordsResponse>"), "not well-formed"),
        (replying(b"Busy", 503), "HTTP 503"),
        (lambda exchange, answer: time.sleep(1), "did not finish"),
        (dripping, "did not finish"),
    ],
)  # fmt: skip
def test_a_lasting_fault_is_named_in_one_line_after_few_requests(fault, cause):
    server = catalogue(3, when=lambda _: fault)
    identifiers, source = run(server, harvest_retries=1, harvest_timeout=0.3)
    assert (identifiers, len(server.requests) <= 4) == ([], True)
    assert cause in source.shortfall
    assert "\n" not in source.shortfall


def test_a_server_that_dies_halfway_is_given_up_quickly():
    server = catalogue(500)
    server.when = lambda _: len(server.requests) > 25 and replying(b"Down", 502)
    identifiers, source = run(server, harvest_retries=1)
    assert (0 < len(identifiers) < 500, "HTTP 502" in source.shortfall, len(server.requests) < 200) == (
        True,
        True,
        True,
    )


def test_an_unreachable_server_is_named():
    source = Csw(url := f"http://127.0.0.1:{free_port()}/csw", Plan(), Settings())
    assert list(source.records()) == []
    assert source.shortfall.startswith(f"{url} cannot be reached")


def test_it_is_polite_and_asks_in_the_form_that_servers_want():
    server = catalogue(200, latency=0.02, credentials="me:secret")
    assert_whole(server, credentials=("me", "secret"), harvest_connections=3)
    assert server.busiest == 3
    assert all(headers["User-Agent"].startswith("cdi-service/") for headers in server.headers)
    assert {query.order for query in server.requests if query.detail == "full" and not query.hits} == {"ASC"}
    shortfall = run(server, credentials=("me", "wrong"))[1].shortfall
    assert ("wants credentials" in shortfall, "wrong" in shortfall) == (True, False)


def test_a_bad_record_does_not_spoil_its_page():
    server = catalogue(3)
    put(server, "huge", filler="x" * (limits.RECORD_BYTES + 1))
    put(server, "malformed", filler="<title>Fish & chips</titel>")
    assert_whole(server)


def test_an_oversized_answer_is_asked_for_in_smaller_pages(monkeypatch):
    monkeypatch.setattr(limits, "CSW_ANSWER_BYTES", 900)
    assert_whole(catalogue(25))


def test_every_child_of_the_results_is_accounted_for():
    server = catalogue(3)
    put(server, "twice")
    server.put_xml("twice again", "2020", server.xml("twice").replace(b">2020<", b">2021<"))
    server.put_xml("other schema", "2020", b"<Record>Dublin Core</Record>")
    identifiers, source = run(server)
    assert (identifiers.count("twice"), identifiers.count(None), source.shortfall) == (2, 1, None)


def swept(server, *also_known):
    return Plan(SINCE, (), dict.fromkeys([*server.revised, *also_known], "2020"))


def test_a_record_that_lost_its_identifier_is_logged_and_not_deleted():
    plan = swept(server := catalogue(20), "lost")
    server.put_xml("lost", "2020", f'<MD_Metadata xmlns="{NAMESPACES["gmd"]}"/>'.encode())
    identifiers, source = run(server, plan)
    assert (identifiers, source.gone, "Deletions are held" in source.notices[0]) == ([None], set(), True)


def test_a_server_in_trouble_confirms_no_deletion():
    server = catalogue(20, when=lambda query: query.ids and replying(b"Busy", 503))
    assert run(server, swept(server, "unsure"))[1].gone == set()


@pytest.mark.parametrize("unfit_as", ["exception", "comment"])
def test_one_unfit_record_does_not_make_every_week_a_full_harvest(unfit_as):
    plan = swept(server := catalogue(200, unfit_as=unfit_as))
    for name in ("z-fit", "z-unfit"):
        put(server, name)
    server.unfit = {"z-unfit"}
    identifiers, source = run(server, plan)
    assert (identifiers, "is missing" in source.shortfall) == (["z-fit"], True)
    assert not [query for query in server.requests if is_page(query)]


def test_an_undated_record_is_not_lost_in_a_split_by_date():
    server = catalogue(80, window=50, likes="refused")
    put(server, "undated", "")
    assert_whole(server)


def test_a_server_that_times_out_on_every_record_is_given_up_soon():
    server = catalogue(600, when=lambda query: query.detail == "full" and not query.hits and replying(b"", 504))
    assert ("Too many records" in run(server, harvest_retries=0)[1].shortfall, len(server.requests) < 200) == (
        True,
        True,
    )


def test_a_real_pycsw_is_split_over_get_too(real_csw, monkeypatch):
    real_csw.put(*map(write, CRUISE))
    ask = Client.ask

    def restricted(client, request):
        if request.body or int(request.parameters.get("startPosition", 1)) > 6:
            raise CswError("Refused by the proxy.")
        return ask(client, request)

    monkeypatch.setattr(Client, "ask", restricted)
    source = Csw(real_csw.url, Plan(date(2000, 1, 1)), Settings(harvest_page_size=3))
    assert (len(list(source.records())), source.shortfall, source.notices) == (len(CRUISE), None, [])
