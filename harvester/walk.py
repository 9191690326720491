"""Gets every record of a slice: walk its pages, verify them, and split the slice where that cannot be done."""

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import batched, chain
from typing import NamedTuple

from msgspec.structs import replace

from cdi_core.errors import excerpt
from cdi_core.raw import RawRecord
from cdi_core.settings import Settings
from harvester.client import CswError, OutOfReachError, PassingError
from harvester.query import Detail, Slice
from harvester.server import FAR_AHEAD, LONG_AGO, Server

_PASSES, _BARREN_PASSES = 40, 12
_BAD_POSITIONS = 200
_SMALL_PAGE = 10

# A record's name, with a number after _APART if it shares that name or has none.
type Key = str
_APART = "\0"


class Run(NamedTuple):
    """Records that came in one answer, and so lay side by side at one moment."""

    start: int
    matched: int
    records: list[RawRecord]
    fault: str | None = None  # why the one position asked for is empty


@dataclass
class Pass:
    keys: set[Key] = field(default_factory=set)
    bad: dict[int, str] = field(default_factory=dict)
    # Each run starts with the last record of the one before, so nothing can have slipped between them.
    linked: bool = True
    contradicted: bool = False


class Walk:
    def __init__(
        self, server: Server, pool: Executor, detail: Detail, settings: Settings, fall_short: Callable[[str], None]
    ) -> None:
        self._server, self._pool, self._detail, self._fall_short = server, pool, detail, fall_short
        self._ahead, self.page_size = (
            settings.harvest_connections,
            settings.harvest_page_size * (1 if server.usable(detail) == "full" else 5),
        )
        self._size_tried = 1
        self._largest_slice: int | None = None
        self._seen: set[Key] = set()
        self._bad, self._patience, self._given_up = 0, _BAD_POSITIONS, ""

    def cover(self, whole: Slice) -> Iterator[RawRecord]:
        """Gives each record once, and calls `fall_short` for whatever it cannot get or prove."""
        todo = yield from self._part(whole)
        if not todo:
            return
        counted = self._server.count(whole)
        while todo:
            todo[:1] = yield from self._part(todo[0])
        matched = min(counted, self._server.count(whole))
        # Parts by identifier add up to the whole. Parts by date leave out what has no date.
        exact = self._server.identifiers_work
        if len(self._seen) + self._bad < matched or not (
            exact or self._bad or self._still_there(self._seen) >= matched
        ):
            window = self._server.window(whole, matched)
            for descending in (False, True) if window else (False,):
                yield from self._pass(whole, matched, window, descending=descending)
            if len(self._seen) + self._bad < matched or self._still_there(self._seen) < matched - self._bad:
                self._lacking(
                    matched, len(self._seen), "Its filters leave some out. Have the data centre check its index."
                )

    def _part(self, part: Slice) -> Generator[RawRecord, None, list[Slice]]:
        """Returns the smaller slices to get instead, if any."""
        if not (matched := self._server.count(part)):
            return []
        if self._largest_slice and matched > self._largest_slice and (smaller := self._split(part)):
            return smaller
        capped = self._server.is_capped(part, matched)
        window = self._server.window(part, matched) if matched > self._size_tried else None
        if capped or window:
            self._largest_slice = min(window or matched - 1, self._largest_slice or matched)
            if capped and not self._server.identifiers_work:
                self._fall_short(
                    f"{self._server.url} stops counting at {matched:,} and cannot filter by identifier, so nothing "
                    "shows that every record came. Have the data centre raise that limit."
                )
            if smaller := self._split(part):
                return smaller
        return (yield from self._passes(part, matched, window))

    def _passes(self, part: Slice, matched: int, window: int | None) -> Generator[RawRecord, None, list[Slice]]:
        keys: set[Key] = set()
        barren = 0
        for attempt in range(_PASSES):
            before = len(keys)
            # From the other end, a window shows as many again.
            done = yield from self._pass(part, matched, window, descending=bool(window and attempt % 2))
            keys = keys | done.keys if keys else done.keys
            if done.linked and not done.contradicted and not done.bad and len(done.keys) == matched:
                return []
            now = self._server.count(part)
            if attempt and (done.contradicted or now != matched) and (smaller := self._split(part)):
                # The order does not hold, or the catalogue keeps changing. One page is still one moment.
                self._largest_slice = self.page_size
                return smaller
            settled, matched = now == matched and not (done.contradicted and attempt == 0), now
            barren = barren + 1 if len(keys) == before else 0
            # In a shuffled order a capped count cannot be seen, except by more records turning up than it says.
            enough = barren >= _BARREN_PASSES if done.contradicted else barren or len(keys) + len(done.bad) >= matched
            if settled and enough:
                break
        self._verify(part, matched, keys, done.bad)
        return []

    def _pass(
        self, part: Slice, matched: int, window: int | None, *, descending: bool
    ) -> Generator[RawRecord, None, Pass]:
        last, done = min(matched, window or matched), Pass()
        runs = partial(self._runs, part, descending)
        first = self._learn_page_size(part, last, descending)
        size = self.page_size
        spans = [(start, min(size, last - start + 1)) for start in range(1, max(2, last + (size == 1)), size - 1 or 1)]
        rest = self._pool.map(runs, spans[len(first) :], buffersize=self._ahead)
        previous: Run | None = None
        for run in chain(first, chain.from_iterable(rest)):
            done.contradicted |= run.matched != matched
            if run.fault:
                done.bad[run.start] = run.fault
            if (
                previous
                and previous.records
                and run.records
                and previous.start + len(previous.records) - 1 == run.start
            ):
                done.contradicted |= previous.records[-1].name != run.records[0].name
            else:
                done.linked &= previous is None
            previous = run
            for key, raw in _keyed(run.records):
                done.keys.add(key)
                if key not in self._seen:
                    self._seen.add(key)
                    yield raw
        return done

    def _learn_page_size(self, part: Slice, last: int, descending: bool) -> list[Run]:
        """Servers cut pages without saying so. Returns the first page, if that came whole."""
        for size in dict.fromkeys(min(last, size) for size in (self.page_size, self.page_size // 4, _SMALL_PAGE)):
            if size <= self._size_tried or size > self.page_size:
                return []
            with suppress(CswError):
                matched, records = self._server.page(part, 1, size, self._detail, descending=descending)
                if records:
                    whole = len(records) >= min(size, matched)
                    # A few records of which one is left out look just like a cap.
                    if not whole and size < min(self.page_size, _SMALL_PAGE + 1):
                        return []
                    self._size_tried = size if whole else len(records)
                    self.page_size = self.page_size if whole and size == last else self._size_tried
                    return [Run(1, matched, records[:size])] if whole else []
        self.page_size = self._size_tried = min(self.page_size, _SMALL_PAGE)
        return []

    def _runs(self, part: Slice, descending: bool, span: tuple[int, int]) -> list[Run]:
        """Halves a page that fails or comes short, down to the positions at fault."""
        start, size = span
        if self._given_up:
            raise OutOfReachError(self._given_up)
        for _ in range(1 if size > 1 else 2):
            try:
                matched, records = self._server.page(part, start, size, self._detail, descending=descending)
            except CswError as error:
                fault, passing = str(error), isinstance(error, PassingError)
                continue
            if len(records) >= min(size, matched - start + 1):
                return [Run(start, matched, records[:size])]
            fault, passing = "The server counts it, but leaves it out. It may have no ISO form.", False
        if size > 1:
            half = (size + 1) // 2
            spans = [(start, half), (start + half - 1, size - half + 1) if size > 2 else (start + 1, 1)]
            return [run for span in spans for run in self._runs(part, descending, span)]
        # Raises if the server answers nothing any more, which is no fault of this record.
        matched = self._server.count(part)
        # Faults that take time-outs and retries to find use up the patience sooner.
        self._patience -= _BAD_POSITIONS // 10 if passing else 1
        if self._patience < 0:
            self._given_up = f"Too many records could not be had. {fault}"
        return [Run(start, matched, [], fault if start <= matched else None)]

    def _split(self, part: Slice) -> list[Slice]:
        """Two slices that hold the same records: by one more character of an identifier, or else by date."""
        if self._server.identifiers_work:
            prefix, known = (part.like or "%"), self._server.sample(part)
            if not known or not prefix.endswith("%"):
                return []
            child = f"{known[: len(prefix)]}%" if len(known) >= len(prefix) else known
            if child in part.unlike:
                return []
            return [replace(part, like=child, unlike=()), replace(part, unlike=(*part.unlike, child))]
        since, before = part.since or LONG_AGO, part.before or FAR_AHEAD
        if (before - since).days < 2 or not self._server.dates_work:
            return []
        middle = since + (before - since) // 2
        return [replace(part, since=since, before=middle), replace(part, since=middle)]

    def _verify(self, part: Slice, matched: int, keys: set[Key], bad: dict[int, str]) -> None:
        """Without linked pages, the proof is that as many records as counted have come, and all still exist."""
        self._bad += len(bad)
        for position, fault in sorted(bad.items()):
            own, near = self._server.at(part, position), position > 1 and self._server.at(part, position - 1)
            which = own.name if own else f"The record after {near.name}" if near else f"Record {position:,}"
            self._fall_short(f"{excerpt(which, 300)} is missing. {fault}")
        if len(keys) + len(bad) < matched:
            self._lacking(matched, len(keys), "It repeats records, or its window is too small, and no filter helps.")
        elif not bad and self._still_there(keys) != matched:
            self._fall_short(
                f"The records of {self._server.url} changed place during the harvest, and nothing shows that every "
                "one came. Harvest again when the catalogue is not being edited."
            )

    def _still_there(self, keys: set[Key]) -> int:
        names = [key.partition(_APART)[0] for key in keys]
        groups = batched(sorted(set(names)), 20, strict=False)
        with suppress(CswError):
            answers = self._pool.map(partial(self._server.by_id, detail="brief"), groups, buffersize=self._ahead)
            there = {raw.name for raw in chain.from_iterable(answers)}
            return sum(name in there for name in names)
        return 0

    def _lacking(self, matched: int, received: int, why: str) -> None:
        self._fall_short(f"{self._server.url} counted {matched:,} records but gave {received:,}. {why}")


def _keyed(records: Iterable[RawRecord]) -> Iterator[tuple[Key, RawRecord]]:
    """Only within one answer is a repeated identifier surely another record."""
    repeats: Counter[str] = Counter()
    for raw in records:
        number = repeats[raw.name] if raw.identifier else hash(raw.xml)
        yield f"{raw.name}{_APART}{number}" if number else raw.name, raw
        repeats[raw.name] += 1
