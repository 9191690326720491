"""Walks a CSW's records page by page, and proves that none was missed."""

from collections.abc import Collection, Iterator
from datetime import date
from itertools import batched

from cdi_core.errors import CdiError
from cdi_core.raw import RawRecord
from cdi_core.settings import Settings
from harvester import protocol
from harvester.client import AnswerTooLargeError, Client, CswError
from harvester.source import Source

_IDENTIFIERS_PER_REQUEST = 20


class Csw(Source):
    """The records revised on or after `since` (all, if None), and those named in `again`."""

    def __init__(self, url: str, since: date | None, again: Collection[str], settings: Settings) -> None:
        super().__init__()
        self._url, self._since, self._again, self._settings = url, since, set(again), settings
        self._page_size = settings.harvest_page_size

    def records(self) -> Iterator[RawRecord]:
        try:
            with Client(self._url, self._settings) as client:
                for raw in self._walk(client, self._since):
                    self._again.discard(raw.name)
                    yield raw
                if self._since and self._again:
                    yield from self._ask_again(client)
        except CdiError as error:
            self.fall_short(str(error))

    def _walk(self, client: Client, since: date | None) -> Iterator[RawRecord]:
        """Ignores nextRecord, which many servers get wrong, and moves on by the records that came."""
        seen: set[int] = set()
        start, overlap, steady, counted = 1, None, True, None
        while True:
            matched, records = self._page(client, since, start)
            self.expected = counted = matched if counted is None else counted
            # Pages overlap by one record. A deletion plus an insertion keeps the count, but shifts that one.
            overlaps = bool(records) and records[0].name == overlap
            steady &= matched == counted and (overlaps or overlap is None or not records)
            before = len(seen)
            for raw in records[overlaps:]:
                if (fingerprint := hash((raw.name, raw.xml))) not in seen:
                    seen.add(fingerprint)
                    yield raw
            last = start + len(records) - 1
            if last >= matched or not records or (len(seen) == before and overlap is None):
                break
            start, overlap = (last, records[-1].name) if len(records) > 1 and len(seen) > before else (last + 1, None)
        if len(seen) != counted:
            self.fall_short(
                f"{self._url} counted {counted:,} records but gave {len(seen):,}. "
                "Harvest again; if it stays so, ask the data centre to check its CSW's paging."
            )
        elif not steady:
            self.fall_short(
                f"The records of {self._url} changed place during the harvest, so some may be missing. "
                "Harvest again when the catalogue is not being edited."
            )

    def _page(self, client: Client, since: date | None, start: int) -> tuple[int, list[RawRecord]]:
        while True:
            try:
                request = protocol.get_records(since, start, self._page_size)
                matched, records = protocol.read_page(client.ask(request, protocol.RECORDS_ANSWER))
            except AnswerTooLargeError:
                if self._page_size == 1:
                    raise
                self._page_size = max(1, self._page_size // 4)
                continue
            if matched is None:
                raise CswError(f"{self._url} gave no count of matching records. Check that it is a CSW 2.0.2 server.")
            return matched, records

    def _ask_again(self, client: Client) -> Iterator[RawRecord]:
        self.expected = (self.expected or 0) + len(self._again)
        try:
            for identifiers in batched(sorted(self._again), _IDENTIFIERS_PER_REQUEST, strict=False):
                answer = client.ask(protocol.get_records_by_id(identifiers), protocol.BY_ID_ANSWER)
                self._again.difference_update(identifiers)
                yield from protocol.read_page(answer).records
        except CswError:
            # A refusal may mean one deleted record, or no GetRecordById at all. Only the whole catalogue tells.
            yield from (raw for raw in self._walk(client, None) if raw.name in self._again)
