"""Probes what a CSW can do, since its capabilities document cannot be trusted to say."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property
from itertools import product

from msgspec.structs import replace

from cdi_core.raw import RawRecord
from harvester import protocol, query
from harvester.client import Client, CswError, PassingError
from harvester.query import Detail, Dialect, Slice

EVERYTHING = Slice()
LONG_AGO, FAR_AHEAD = date(1000, 1, 1), date(2999, 1, 1)
_DETAILS: tuple[Detail, ...] = ("brief", "summary", "full")
# GeoNetwork 4 stops counting at one of these.
_KNOWN_CAPS = {10_000, 15_000}


class Server:
    def __init__(self, client: Client) -> None:
        self._client, self.url = client, client.url
        self.dialect, self._most_counted = Dialect(), 0
        self._least: Detail = "brief"
        try:
            self.total = self.count(EVERYTHING)
        except CswError as refusal:
            self.dialect = Dialect(post=False)
            try:
                self.total = self.count(EVERYTHING)
            except CswError:
                raise refusal from None
        if self.total:
            self._probe_records()
        # pycsw's CQL has no "not like", so a Filter is tried first.
        if not self.dialect.post and not self._probe_identifiers():
            self.dialect = replace(self.dialect, cql=True)

    def _probe_records(self) -> None:
        """Finds whether it sorts, and its smallest form of a record that still has the identifier."""
        for self._least, sorts in product(_DETAILS, (True, False)):
            self.dialect = replace(self.dialect, sorts=sorts)
            if self.sample(EVERYTHING):
                return
        self._least, self.dialect = "brief", replace(self.dialect, sorts=True)

    def usable(self, detail: Detail) -> Detail:
        return max(detail, self._least, key=_DETAILS.index)

    def page(
        self, part: Slice, start: int, size: int, detail: Detail, *, descending: bool = False
    ) -> tuple[int, list[RawRecord]]:
        """The count and the records. nextRecord and numberOfRecordsReturned are too often wrong to be read."""
        request = query.get_records(self.dialect, part, start, size, self.usable(detail), descending=descending)
        matched, records = protocol.read_page(self._client.ask(request))
        # Esri has sent no number for an empty result. For the whole catalogue, that would pass for "all deleted".
        if matched is None and (records or part == EVERYTHING):
            raise CswError(f"{self.url} gave no count of matching records. Check that it is a CSW 2.0.2 server.")
        self._most_counted = max(self._most_counted, matched or 0)
        return matched or 0, records

    def count(self, part: Slice) -> int:
        try:
            return self.page(part, 1, 0, "full")[0]
        except PassingError:
            raise
        except CswError:
            # So much hangs on a count that one refusal is not taken for an answer.
            return self.page(part, 1, 0, "full")[0]

    def at(self, part: Slice, position: int, *, descending: bool = False) -> RawRecord | None:
        with suppress(CswError):
            return next(iter(self.page(part, position, 1, "brief", descending=descending)[1]), None)
        return None

    def sample(self, part: Slice, *, descending: bool = False) -> str | None:
        """An identifier from the start of the slice, whose very first records may be unfit to send."""
        found = (self.at(part, position, descending=descending) for position in (1, 2, 3, 5, 8))
        return next((raw.identifier for raw in found if raw and raw.identifier), None)

    def by_id(self, identifiers: Sequence[str], detail: Detail) -> list[RawRecord]:
        return protocol.read_page(
            self._client.ask(query.get_records_by_id(self.dialect, identifiers, self.usable(detail)))
        ).records

    @cached_property
    def dates_work(self) -> bool:
        """A filter that is refused, ignored or matches nothing does not."""
        for name in ["apiso:RevisionDate"] if self.dialect.post else ["apiso:RevisionDate", "csw:revisionDate"]:
            self.dialect = replace(self.dialect, revision_date=name)
            with suppress(CswError):
                if self.count(Slice(since=FAR_AHEAD)) < self.count(Slice(since=LONG_AGO)):
                    return True
        return False

    @cached_property
    def by_id_works(self) -> bool:
        for position in (1, 2, 3):
            with suppress(CswError):
                if (known := self.at(EVERYTHING, position)) and self.by_id([known.name], "full"):
                    return True
        return False

    @cached_property
    def identifiers_work(self) -> bool:
        return self._probe_identifiers()

    def _probe_identifiers(self) -> bool:
        if not (known := self.sample(EVERYTHING)):
            return False
        absent = f"{known}-no-such-record%"
        with suppress(CswError):
            both = Slice(like=f"{known}%", unlike=(absent,))
            return (
                self.count(both)
                > 0
                == self.count(Slice(like=absent))
                == self.count(replace(both, unlike=(f"{known}%",)))
            )
        return False

    def is_capped(self, part: Slice, matched: int) -> bool:
        """Whether the count may be a ceiling, with more records behind it."""
        if matched < max(2, self._most_counted):
            return False
        if self.identifiers_work and (known := self.sample(part)):
            # Leaving one record out must lower a true count.
            return self.count(replace(part, unlike=(*part.unlike, known))) >= matched
        try:
            if self.page(part, matched + 1, 1, "brief")[1]:
                return True
            hides_more = False
        except CswError:
            hides_more = True
        last, first = self.at(part, matched), self.at(part, 1)
        top = self.at(part, 1, descending=True) if self.dialect.sorts else None
        # In an order that holds, the last record is the first of the reverse order.
        if last and first and top and top.name != first.name:
            again = self.at(part, matched), self.at(part, 1), self.at(part, 1, descending=True)
            if [raw and raw.name for raw in again] == [last.name, first.name, top.name]:
                return top.name != last.name
        return hides_more and matched in _KNOWN_CAPS

    def window(self, part: Slice, matched: int) -> int | None:
        """The last position that can be asked for, if that lies before `matched`."""
        if self.at(part, matched):
            return None
        low, high = 0, matched
        while high - low > 1:
            middle = (low + high) // 2
            # One record that cannot be sent is no window.
            reachable = self.at(part, middle) or self.at(part, middle + 1) or self.at(part, min(matched, middle + 3))
            low, high = (middle, high) if reachable else (low, middle)
        return low or None
