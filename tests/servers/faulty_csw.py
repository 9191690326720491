"""A CSW with a switch for each way in which real ones misbehave."""

import re
import threading
import time
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from random import Random
from urllib.parse import parse_qsl, urlsplit

from cdi_core.xml import NAMESPACES, local_name, parse
from cdi_service.demo.catalogue import Catalogue

CSW = "http://www.opengis.net/cat/csw/2.0.2"


def exception(text):
    report = '<ExceptionReport xmlns="http://www.opengis.net/ows"><Exception exceptionCode="NoApplicableCode">'
    return f"{report}<ExceptionText>{text}</ExceptionText></Exception></ExceptionReport>".encode()


def replying(body, status=200, headers=None):
    return lambda exchange, _: exchange.reply(body, status, headers)


def cut_short(exchange, answer):
    exchange.reply(answer[: len(answer) // 2], 200, {"Content-Length": str(len(answer))})


def dripping(exchange, answer):
    exchange.reply(b"", 200, {"Content-Length": str(len(answer))})
    for byte in answer:
        exchange.wfile.write(bytes([byte]))
        time.sleep(0.05)


class RefusalError(Exception):
    pass


@dataclass
class Query:
    """A request, whether it came as XML or as parameters."""

    ids: list | None
    detail: str
    start: int = 1
    size: int = 10
    hits: bool = False
    order: str | None = None
    conditions: list = field(default_factory=list)  # property, operator, value

    @classmethod
    def posted(cls, root):
        detail = root.findtext(".//{*}ElementSetName", "summary")
        if local_name(root.tag) == "GetRecordById":
            return cls([element.text for element in root.iter("{*}Id")], detail)
        operators = {"PropertyIsGreaterThanOrEqualTo": ">=", "PropertyIsLessThan": "<", "PropertyIsLike": "like"}
        conditions = [
            (
                one[0].text,
                "not " * (local_name(one.getparent().tag) == "Not") + operators[local_name(one.tag)],
                one[1].text,
            )
            for one in root.iter(*(f"{{*}}{name}" for name in operators))
        ]
        start, size, hits = (
            int(root.get("startPosition", 1)),
            int(root.get("maxRecords", 10)),
            root.get("resultType") != "results",
        )
        return cls(None, detail, start, size, hits, root.findtext(".//{*}SortOrder"), conditions)

    @classmethod
    def got(cls, path):
        given = dict(parse_qsl(urlsplit(path).query))
        if given["request"] == "GetRecordById":
            return cls(given["id"].split(","), given["elementSetName"])
        # Like the servers that know only CQL, it overlooks a Filter.
        found = re.findall(r"(\S+) (>=|<|like|not like) '((?:[^']|'')*)'", given.get("constraint", ""))
        order = {"A": "ASC", "D": "DESC"}.get(given.get("sortBy", " ")[-1])
        paging = int(given["startPosition"]), int(given["maxRecords"]), given.get("resultType") != "results"
        return cls(
            None, given["elementSetName"], *paging, order, [(*one[:2], one[2].replace("''", "'")) for one in found]
        )


@cache
def _like(pattern):
    # As pycsw on SQLite: `_` is a wildcard whatever was declared, and letter case does not count.
    return re.compile(re.escape(pattern).replace("%", ".*").replace("_", "."), re.IGNORECASE).fullmatch


class FaultyCsw(Catalogue):
    page_cap = None
    window = None  # the last position that it gives
    window_fault = "exception"  # or "empty"
    count_cap = None
    next_record = "right"  # or a key of _next_record's table
    order = "sorted"  # "shuffled", "stored" (it ignores the sort), "refused"
    dates = "text"  # "refused", "ignored", "none", "csw" (only under csw:revisionDate)
    likes = "work"  # "refused", "ignored"
    by_id = "works"  # "refused"
    unfit_as = "exception"  # "comment", "dropped": what becomes of the records in `unfit`
    past_the_end = "empty"  # or "exception"
    empty_count = "0"
    exception_status = 200
    get_only = False
    details = ("brief", "summary", "full")
    renames = False  # as GeoNetwork's ISO output does
    credentials = None
    latency = 0

    def __init__(self, seed=0, **switches):
        super().__init__()
        self.requests, self.headers, self.unfit, self.random = [], [], set(), Random(seed)
        # By request number, from 1: a function of the exchange and the right answer, which replies instead.
        self.faults = {}
        # A function of the query, which gives such a fault or None.
        self.when = lambda query: None
        self.busiest, self._busy, self._lock, self._matches = 0, 0, threading.Lock(), {}
        for name, value in switches.items():
            assert hasattr(self, name), name
            setattr(self, name, value)

    def put_xml(self, identifier, revised, xml):
        super().put_xml(identifier, revised, xml)
        self._matches = {}

    def remove(self, identifier):
        del self.revised[identifier]
        self._matches = {}

    def handle(self, exchange, body):
        with suppress(ConnectionError):
            if body and self.get_only:
                return exchange.reply(b"<html>Method not allowed</html>", 405)
            query = Query.posted(parse(body)) if body else Query.got(exchange.path)
            with self._lock:
                self.requests.append(query)
                self.headers.append(exchange.headers)
                self._busy += 1
                self.busiest = max(self.busiest, self._busy)
                fault = self.faults.get(len(self.requests)) or self.when(query)
                try:
                    status, answer = 200, self._answer(query)
                except RefusalError as refusal:
                    status, answer = self.exception_status, exception(refusal)
            time.sleep(self.latency)
            with self._lock:
                self._busy -= 1
            expected = self.credentials and f"Basic {b64encode(self.credentials.encode()).decode()}"
            if expected and exchange.headers["Authorization"] != expected:
                return exchange.reply(b"", 401)
            return fault(exchange, answer) if fault else exchange.reply(answer, status)

    def _answer(self, query):
        if query.detail not in self.details:
            raise RefusalError("No such element set")
        if query.ids is not None:
            if self.by_id == "refused":
                raise RefusalError("Operation not supported")
            records = b"".join(self._record(one, query.detail) for one in query.ids if one in self.revised)
            return b"<GetRecordByIdResponse>%b</GetRecordByIdResponse>" % records
        matching = self._ordered(self._matching(tuple(query.conditions)), query.order)
        matched, size = (
            min(len(matching), self.count_cap or len(matching)),
            min(query.size, self.page_cap or query.size),
        )
        reach = min(self.window or len(matching), self.count_cap or len(matching))
        if not query.hits and self.window and query.start - 1 + size > self.window and self.window_fault == "exception":
            raise RefusalError("Result window is too large")
        if not query.hits and query.start > max(1, matched) and self.past_the_end == "exception":
            raise RefusalError("Start position cannot be greater than the number of matching records")
        page = [] if query.hits else matching[query.start - 1 : min(reach, query.start - 1 + size)]
        counts = f'numberOfRecordsMatched="{matched or self.empty_count}" numberOfRecordsReturned="{len(page) or size}"'
        head = f'<csw:GetRecordsResponse xmlns:geonet="urn:geonet" xmlns:csw="{CSW}"><csw:SearchResults {counts} {self._next_record(query, len(page), matched)}>'
        return (
            head.encode()
            + b"".join(self._record(one, query.detail) for one in page)
            + b"</csw:SearchResults></csw:GetRecordsResponse>"
        )

    def _next_record(self, query, returned, matched):
        following = query.start + returned
        right = following if following <= matched else 0
        wrong = {"overrun": following, "early": 0 if following >= matched else following, "stuck": query.start}
        wrong |= {"wraps": right or 1, "negative": right or -1, "right": right}
        return "" if self.next_record == "absent" else f'nextRecord="{wrong[self.next_record]}"'

    def _matching(self, conditions):
        if conditions not in self._matches:
            found = self._matching(conditions[:-1]) if conditions else sorted(self.revised)
            self._matches[conditions] = list(filter(self._test(*conditions[-1]), found)) if conditions else found
        return self._matches[conditions]

    def _test(self, name, operator, value):
        mode = self.likes if "like" in operator else self.dates
        if mode == "refused":
            raise RefusalError(f"Invalid query: {name}")
        if mode in {"ignored", "none"} or (mode == "csw" and name != "csw:revisionDate"):
            return lambda _: mode == "ignored"
        if "like" in operator:
            return lambda identifier: bool(_like(value)(identifier)) == (operator == "like")
        # Dates are compared as text, and a record without one matches nothing.
        return lambda identifier: bool(revised := self.revised[identifier]) and (revised >= value) == (operator == ">=")

    def _ordered(self, matching, order):
        if order and self.order == "refused":
            raise RefusalError("Invalid SortBy")
        if self.order == "shuffled":
            return self.random.sample(matching, len(matching))
        if self.order != "sorted":
            return sorted(matching, key=lambda identifier: identifier[::-1])
        return matching[::-1] if order == "DESC" else matching

    def _record(self, identifier, detail):
        if identifier in self.unfit and (detail == "full" or self.unfit_as != "exception"):
            if self.unfit_as == "exception":
                raise RefusalError("The record cannot be transformed")
            return b"<!-- Failed to transform metadata 17 -->" * (self.unfit_as == "comment")
        xml = self.xml(identifier)
        if detail != "full":
            kept = re.findall(
                rb"<(?:gmd:)?(?:fileIdentifier|dateStamp)>.*?(?:fileIdentifier|dateStamp)>", xml[:9000], re.DOTALL
            )
            declarations = (
                f'xmlns="{NAMESPACES["gmd"]}" xmlns:gmd="{NAMESPACES["gmd"]}" xmlns:gco="{NAMESPACES["gco"]}"'
            )
            return b"<MD_Metadata %b>%b</MD_Metadata>" % (declarations.encode(), b"".join(kept))
        if self.renames:
            xml = xml.replace(b' gco:isoType="MD_DataIdentification_Type"', b"")
            return xml.replace(b"sdn:SDN_DataIdentification", b"MD_DataIdentification_Type")
        return xml
