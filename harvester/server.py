"""Probes what a CSW can do, since its capabilities document cannot be trusted to say."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property

from msgspec.structs import replace

from cdi_core.raw import RawRecord
from harvester import protocol, query
from harvester.client import Client, CswError
from harvester.query import Detail, Dialect, Slice

EVERYTHING = Slice()
LONG_AGO, FAR_AHEAD = date(1000, 1, 1), date(2999, 1, 1)
# GeoNetwork 4 stops counting at one of these.
_KNOWN_CAPS = {10_000, 15_000}


class Server:
    def __init__(self, client: Client) -> None:
        self._client, self.url = client, client.url
        self.dialect, self._most_counted = Dialect(), 0
        try:
            self.total = self.count(EVERYTHING)
        except CswError as refusal:
            self.dialect = Dialect(post=False)
            try:
                self.total = self.count(EVERYTHING)
            except CswError:
                raise refusal from None
        if self.total and not self.sample(EVERYTHING):
            self.dialect = replace(self.dialect, sorts=False)
            # If that was not the trouble, sorting is still worth having.
            self.dialect = replace(self.dialect, sorts=not self.sample(EVERYTHING))

    def page(
        self, part: Slice, start: int, size: int, detail: Detail, *, descending: bool = False
    ) -> tuple[int, list[RawRecord]]:
        """The count and the records. nextRecord and numberOfRecordsReturned are too often wrong to be read."""
        request = query.get_records(self.dialect, part, start, size, detail, descending=descending)
        matched, records = protocol.read_page(self._client.ask(request))
        # Esri has sent no number for an empty result. For the whole catalogue, that would pass for "all deleted".
        if matched is None and (records or part == EVERYTHING):
            raise CswError(f"{self.url} gave no count of matching records. Check that it is a CSW 2.0.2 server.")
        self._most_counted = max(self._most_counted, matched or 0)
        return matched or 0, records

    def count(self, part: Slice) -> int:
        return self.page(part, 1, 0, "brief")[0]

    def at(self, part: Slice, position: int, *, descending: bool = False) -> RawRecord | None:
        with suppress(CswError):
            return next(iter(self.page(part, position, 1, "brief", descending=descending)[1]), None)
        return None

    def sample(self, part: Slice, *, descending: bool = False) -> str | None:
        """An identifier from the start of the slice, whose very first records may be unfit to send."""
        found = (self.at(part, position, descending=descending) for position in (1, 2, 3, 5, 8))
        return next((raw.identifier for raw in found if raw and raw.identifier), None)

    def by_id(self, identifiers: Sequence[str], detail: Detail) -> list[RawRecord]:
        return protocol.read_page(self._client.ask(query.get_records_by_id(self.dialect, identifiers, detail))).records

    @cached_property
    def dates_work(self) -> bool:
        """A filter that is refused, ignored or matches nothing does not."""
        for name in [self.dialect.revision_date] if self.dialect.post else ["apiso:RevisionDate", "csw:revisionDate"]:
            self.dialect = replace(self.dialect, revision_date=name)
            with suppress(CswError):
                if self.count(Slice(since=FAR_AHEAD)) < self.count(Slice(since=LONG_AGO)):
                    return True
        return False

    @cached_property
    def identifiers_work(self) -> bool:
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
        if last and first and top and top.name != first.name and first.name < last.name:
            return top.name > last.name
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
