import re

import pytest
from lxml import etree

from cdi_core.canonical import content_hash
from cdi_core.xml import parse
from tests.samples import edited, xml

PLAIN = xml(title="Two words", metadata_date="2001-01-01")


@pytest.mark.parametrize(
    "written",
    [
        re.sub(rb">\s+<", b"><", PLAIN),
        PLAIN.replace(b"\n", b"\r\n"),
        PLAIN.replace(b"gmd:", b"iso:").replace(b"xmlns:gmd", b"xmlns:iso"),
        PLAIN.replace(b"gmd:", b"").replace(b"xmlns:gmd", b"xmlns"),
        etree.tostring(parse(PLAIN), encoding="UTF-16"),
        etree.tostring(parse(PLAIN), method="c14n"),
        edited(PLAIN, "Two words", "\n Two <!-- a comment -->\n<![CDATA[words]]><?note?>"),
        edited(PLAIN, "13.0.0.xsd", "12.2.0.xsd"),
        edited(PLAIN, "<gco:Date>2001-01-01</gco:Date>", "<gco:DateTime>2020-02-02T10:00:00</gco:DateTime>"),
    ],
    ids=range(9),
)
def test_formatting_is_no_change(written):
    assert written != PLAIN
    assert content_hash(written) == content_hash(PLAIN)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Two words", "Twowords"),
        ("Two words", "two words"),
        ('codeListValue="31"', 'codeListValue="32"'),
        ("Not applicable", "Not applicable."),
        ("</gmd:dateStamp>", "</gmd:dateStamp>stray text"),
        ("</gmd:dateStamp>", "</gmd:dateStamp><gmd:extra/>"),
        ("http://www.opengis.net/gml", "http://www.opengis.net/gml/3.2"),
    ],
)
def test_anything_else_is_a_change(old, new):
    assert content_hash(edited(PLAIN, old, new)) != content_hash(PLAIN)
