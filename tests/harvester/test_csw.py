import time
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from cdi_core import limits
from cdi_core.settings import Settings
from cdi_core.xml import NAMESPACES, parse
from harvester import protocol
from harvester.answer import Answer
from harvester.csw import Csw
from tests.servers.faulty_csw import FaultyCsw, replying
from tests.servers.postgresql import free_port

EXCEPTION = (
    b'<ExceptionReport xmlns="http://www.opengis.net/ows"><Exception exceptionCode="NoApplicableCode">'
    b"<ExceptionText>Index\n is down</ExceptionText></Exception></ExceptionReport>"
)


def put(server, identifier, revised="2020-01-01", filler=""):
    body = f"<fileIdentifier><s>{identifier}</s></fileIdentifier>{filler}"
    server.put_xml(identifier, revised, f'<MD_Metadata xmlns="{NAMESPACES["gmd"]}">{body}</MD_Metadata>'.encode())


def catalogue(size):
    server = FaultyCsw()
    for number in range(size):
        put(server, f"r{number:03}")
    return server


def harvest(server, since=None, again=(), **options):
    with server.served() as url:
        source = Csw(url, since, again, Settings(**{"harvest_page_size": 10} | options))
        return [raw.identifier for raw in source.records()], source.shortfall


@settings(max_examples=40)
@given(st.integers(0, 25), st.integers(1, 12), st.none() | st.integers(1, 12))
def test_every_record_comes_once_whatever_the_page_size_and_cap(size, page_size, cap):
    server = catalogue(size)
    server.page_cap = cap
    assert harvest(server, harvest_page_size=page_size) == (sorted(server.revised), None)


def test_the_request_filters_by_revision_date_and_sorts_by_identifier():
    server = catalogue(3)
    put(server, "new", "2024-05-01")
    assert harvest(server, date(2024, 5, 1), again=["r001", "new", "gone"]) == (["new", "r001"], None)
    walk, by_id = server.requests
    assert walk.findtext(".//{*}PropertyIsGreaterThanOrEqualTo/{*}PropertyName") == "apiso:RevisionDate"
    assert walk.findtext(".//{*}SortProperty/{*}PropertyName") == "apiso:Identifier"
    assert [element.text for element in by_id.iter("{*}Id")] == ["gone", "r001"]


def test_fewer_records_than_counted_is_never_complete():
    server = catalogue(15)
    server.always = lambda exchange, answer: exchange.reply(answer.replace(b'Matched="15"', b'Matched="16"'))
    identifiers, shortfall = harvest(server)
    assert len(identifiers) == 15
    assert "counted 16 records but gave 15" in shortfall


def test_a_server_that_ignores_the_start_position_is_not_followed_for_ever():
    server, first = catalogue(500), []
    server.always = lambda exchange, answer: (first.append(answer), exchange.reply(first[0]))
    assert "counted 500 records but gave 10" in harvest(server)[1]
    assert len(server.requests) <= 3


def test_a_deletion_hidden_by_an_insertion_is_noticed():
    server = catalogue(25)

    def edit(exchange, answer):
        for gone in ("r000", "r001"):
            del server.revised[gone]
            put(server, f"z{gone}")
        exchange.reply(answer)

    server.faults[1] = edit
    identifiers, shortfall = harvest(server)
    assert "r010" in identifiers or shortfall


def cut_short(exchange, answer):
    exchange.reply(answer[:300], 200, {"Content-Length": str(len(answer))})


@pytest.mark.parametrize(
    "fault",
    [replying(b"Busy", 503), replying(EXCEPTION, 500), replying(b""), cut_short, lambda e, a: e.reply(a[:300])],
)
def test_a_passing_fault_is_tried_again(fault):
    server = catalogue(25)
    server.faults = {2: fault, 3: fault}
    assert harvest(server) == (sorted(server.revised), None)


def dripping(exchange, answer):
    exchange.reply(b"", 200, {"Content-Length": str(len(answer))})
    for byte in answer:
        exchange.wfile.write(bytes([byte]))
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("fault", "cause", "requests"),
    [
        (replying(b"<!doctype html><title>Portal</title><p>Welcome"), "an HTML page", 1),
        (replying(EXCEPTION), "refused the request: NoApplicableCode Index is down", 1),
        (replying(EXCEPTION, 400), "Index is down", 1),
        (replying(b"<html/>", 404), "HTTP 404", 1),
        (replying(b"", 301, {"Location": "/elsewhere"}), "redirects to /elsewhere", 1),
        (replying(b"<Capabilities/>"), "answered with Capabilities", 1),
        (replying(b"<GetRecordsResponse/>"), "no count", 1),
        (replying(b'<!DOCTYPE a [<!ENTITY e "x">]><GetRecordsResponse>&e;</GetRecordsResponse>'), "entity", 1),
        (replying(b""), "it is empty", 2),
        (replying(b"<GetRecordsResponse>"), "not well-formed", 2),
        (replying(b"Busy", 503), "HTTP 503", 2),
        (lambda exchange, answer: time.sleep(1), "did not finish", 2),
        (dripping, "did not finish", 2),
    ],
)
def test_a_lasting_fault_is_named_in_one_line(fault, cause, requests):
    server = catalogue(3)
    server.always = fault
    identifiers, shortfall = harvest(server, harvest_retries=1, harvest_timeout=0.5)
    assert (identifiers, len(server.requests)) == ([], requests)
    assert cause in shortfall
    assert "\n" not in shortfall


def test_an_unreachable_server_is_named():
    source = Csw(url := f"http://127.0.0.1:{free_port()}/csw", None, (), Settings())
    assert list(source.records()) == []
    assert source.shortfall.startswith(f"{url} cannot be reached")


def test_an_oversized_record_does_not_stop_its_page():
    server = catalogue(3)
    put(server, "r001", filler="x" * (limits.RECORD_BYTES + 1))
    with server.served() as url:
        source = Csw(url, None, (), Settings())
        assert [bool(raw.unreadable) for raw in source.records()] == [False, True, False]
    assert source.shortfall is None


def test_an_oversized_answer_is_asked_for_in_smaller_pages(monkeypatch):
    monkeypatch.setattr(limits, "CSW_ANSWER_BYTES", 800)
    server = catalogue(12)
    assert harvest(server) == (sorted(server.revised), None)


def canonical(element):
    return etree.tostring(element, method="c14n")


def records_by_lxml(content):
    root = parse(content.lstrip())
    return [
        parse(etree.tostring(one, with_tail=False, encoding="UTF-8"))
        for one in next(root.iter("{*}SearchResults"), root).iterchildren("*")
    ]


def assert_cut_as_lxml_would(content):
    cut = protocol.read_page(Answer.parsed(content)).records
    assert [canonical(parse(raw.xml)) for raw in cut] == list(map(canonical, records_by_lxml(content)))
    return cut


def test_captured_answers_give_the_records_that_they_hold(data):
    pages = [path.read_bytes() for path in (data / "csw").glob("*-iso-*.xml")]
    assert sum(len(assert_cut_as_lxml_would(content)) for content in pages) > 20


PIECES = [
    "<g:fileIdentifier>é</g:fileIdentifier>",
    "<g:fileIdentifier/>",
    "<g:title>é &amp; \\1</g:title>",
    "<!-- </g:MD_Metadata> -->",
    "<!-- </g:fileIdentifier> -->",
    "<![CDATA[</g:fileIdentifier></g:MD_Metadata><g:MD_Metadata>]]>",
    "<g:MD_Metadata><g:fileIdentifier/></g:MD_Metadata>",
    "<g:a><g:fileIdentifier>b</g:fileIdentifier></g:a>",
    "_Metadata>",
]


@settings(max_examples=500)
@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=4), max_size=3),
    st.sampled_from(["UTF-8", "UTF-16", "ISO-8859-1"]),
)
def test_whatever_records_hold_they_are_cut_out_whole(records, encoding):
    inner = "\n".join(f"<g:MD_Metadata>{''.join(pieces)}</g:MD_Metadata>" for pieces in records)
    envelope = f'<GetRecordByIdResponse xmlns:g="{NAMESPACES["gmd"]}">{inner}</GetRecordByIdResponse>'
    assert_cut_as_lxml_would(f'<?xml version="1.0" encoding="{encoding}"?>{envelope}'.encode(encoding))


def test_a_malformed_record_does_not_spoil_its_page():
    server = catalogue(3)
    put(server, "r001", filler="<title>Fish & chips</titel>")
    assert harvest(server) == (sorted(server.revised), None)


def test_pages_that_differ_in_their_envelopes_still_overlap():
    server = catalogue(25)
    server.faults[2] = lambda exchange, answer: exchange.reply(answer.replace(b"xmlns:csw", b'xmlns:x="x" xmlns:csw'))
    assert harvest(server) == (sorted(server.revised), None)


def test_owed_records_come_from_a_server_that_refuses_get_record_by_id():
    server = catalogue(15)
    server.faults[2] = replying(EXCEPTION)
    assert harvest(server, date(2024, 1, 1), again=["gone", "r012"]) == (["r012"], None)
