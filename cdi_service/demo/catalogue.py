"""A small CSW on loopback, with just what a harvest asks of one."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any

from cdi_core.record import URN_PREFIX, Record
from cdi_core.writer import write
from cdi_core.xml import Element, local_name, parse

_NAMESPACE = b'xmlns:csw="http://www.opengis.net/cat/csw/2.0.2"'


class Catalogue:
    def __init__(self) -> None:
        self.revised: dict[str, str] = {}
        self._xml: dict[str, bytes] = {}

    def put(self, record: Record) -> None:
        self.put_xml(URN_PREFIX + record.local_id, record.revision_date or "", write(record))

    def put_xml(self, identifier: str, revised: str, xml: bytes) -> None:
        self.revised[identifier] = revised
        self._xml[identifier] = xml.partition(b"?>")[2] if xml.startswith(b"<?xml ") else xml

    def xml(self, identifier: str) -> bytes:
        return self._xml[identifier]

    def xml_in(self, detail: str, identifier: str) -> bytes:
        """A whole record serves as its own summary."""
        return self.xml(identifier)

    def matching(self, since: str) -> Sequence[str]:
        return sorted(identifier for identifier, revised in self.revised.items() if revised >= since)

    def answer(self, request: Element) -> bytes:
        xml = partial(self.xml_in, request.findtext(".//{*}ElementSetName", "full"))
        if local_name(request.tag) == "GetRecordById":
            asked = [element.text or "" for element in request.iter("{*}Id")]
            records = b"".join(xml(identifier) for identifier in asked if identifier in self.revised)
            return b"<csw:GetRecordByIdResponse %b>%b</csw:GetRecordByIdResponse>" % (_NAMESPACE, records)
        matching = self.matching(request.findtext(".//{*}PropertyIsGreaterThanOrEqualTo/{*}Literal", ""))
        if request.findtext(".//{*}SortOrder") == "DESC":
            matching = matching[::-1]
        start, size = int(request.get("startPosition", "1")), int(request.get("maxRecords", "10"))
        page = [] if request.get("resultType") == "hits" else matching[start - 1 : start - 1 + size]
        following = start + len(page) if start + len(page) <= len(matching) else 0
        return (
            b'<csw:GetRecordsResponse %b><csw:SearchResults numberOfRecordsMatched="%d" '
            b'numberOfRecordsReturned="%d" nextRecord="%d">%b</csw:SearchResults></csw:GetRecordsResponse>'
        ) % (_NAMESPACE, len(matching), len(page), following, b"".join(map(xml, page)))

    def handle(self, exchange: Exchange, body: bytes) -> None:
        exchange.reply(self.answer(parse(body)))

    @contextmanager
    def served(self) -> Iterator[str]:
        """Serves on a free port, and gives the address."""
        handler = type("Handler", (Exchange,), {"catalogue": self})
        with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
            Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
            try:
                yield f"http://127.0.0.1:{server.server_port}/csw"
            finally:
                server.shutdown()


class Exchange(BaseHTTPRequestHandler):
    catalogue: Catalogue

    def do_POST(self) -> None:
        self.catalogue.handle(self, self.rfile.read(int(self.headers.get("Content-Length", 0))))

    do_GET = do_POST  # noqa: N815

    def reply(self, body: bytes, status: int = 200, headers: Mapping[str, str] | None = None) -> None:
        self.send_response(status)
        usual = {"Content-Type": "application/xml", "Content-Length": str(len(body))}
        for name, value in (usual | dict(headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:  # noqa: A002
        pass
