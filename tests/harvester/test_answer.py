import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from cdi_core.xml import NAMESPACES, parse
from harvester import protocol
from harvester.answer import Answer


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
    pages = [
        path.read_bytes() for path in (data / "csw").glob("*.xml") if re.search("iso|-dc-|gmi|mcp|summary", path.name)
    ]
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
    inner = "\n".join(
        f"<g:MD_Metadata>{''.join(pieces)}</g:MD_Metadata{' ' * (len(pieces) == 2)}>" for pieces in records
    )
    envelope = f'<GetRecordByIdResponse xmlns:g="{NAMESPACES["gmd"]}">{inner}</GetRecordByIdResponse>'
    assert_cut_as_lxml_would(f'<?xml version="1.0" encoding="{encoding}"?>{envelope}'.encode(encoding))


@pytest.mark.parametrize(
    ("name", "matched"),
    [("geonetwork-hits", True), ("geonetwork-byid-empty", False), ("other-exception-version", False)],
)
def test_captured_answers_without_records(data, name, matched):
    answer = Answer.parsed((data / f"csw/{name}.xml").read_bytes())
    page = protocol.read_page(answer)
    assert (bool(page.matched), page.records) == (matched, [])
    assert bool(protocol.exception_text(answer.root)) == ("exception" in name)
