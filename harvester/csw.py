"""One harvest of a CSW. Dates make it quick; a sweep of all identifiers makes it true."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import date
from functools import partial
from itertools import batched, chain

from msgspec import Struct

from cdi_core.errors import CdiError
from cdi_core.raw import RawRecord
from cdi_core.settings import Settings
from harvester.client import Client, CswError
from harvester.query import Detail, Slice
from harvester.server import EVERYTHING, Server
from harvester.source import Source
from harvester.walk import Walk

_IDENTIFIERS_PER_REQUEST = 20


class Plan(Struct, frozen=True):
    since: date | None = None  # None asks for everything
    again: Collection[str] = ()  # identifiers to fetch whatever their dates
    known: Mapping[str, str | None] | None = None  # the dateStamp of all that came before; None for no sweep
    held: Collection[str] = ()  # what an interrupted run has stored already


class Csw(Source):
    def __init__(self, url: str, plan: Plan, settings: Settings, credentials: tuple[str, str] | None = None) -> None:
        super().__init__()
        self._url, self._plan, self._settings, self._credentials = url, plan, settings, credentials
        self._have = set(plan.held)

    @contextmanager
    def connected(self) -> Iterator[Server]:
        with Client(self._url, self._settings, self._credentials) as client:
            self._pool = ThreadPoolExecutor(self._settings.harvest_connections)
            try:
                self._server = Server(client)
                yield self._server
            finally:
                self._pool.shutdown(wait=False, cancel_futures=True)

    def walk(self, detail: Detail) -> Walk:
        return Walk(self._server, self._pool, detail, self._settings, self.fall_short)

    def records(self) -> Iterator[RawRecord]:
        try:
            with self.connected():
                for raw in self._harvest():
                    self._have.add(raw.name)
                    yield raw
        except CdiError as error:
            self.fall_short(str(error))

    def _harvest(self) -> Iterator[RawRecord]:
        plan, server = self._plan, self._server
        window = Slice(since=plan.since)
        if plan.since and server.total and not server.dates_work:
            self.notices.append("The server cannot filter by revision date, so every record was fetched.")
            window = EVERYTHING
        self.expected = server.count(window) if window.since else server.total
        if plan.held:
            # Positions mean nothing after a pause, so the stored identifiers are the checkpoint.
            present, nameless = self._listing(window)
            yield from self._fetch(present.keys(), window, walk=nameless)
        else:
            yield from self.walk("full").cover(window)
            present = dict.fromkeys(self._have)
        if window.since and plan.known is None:
            yield from self._fetch(plan.again, EVERYTHING, listed=False)
            return
        known = plan.known or {}
        if window.since:
            present, _ = self._listing(EVERYTHING)
            changed = {name for name, stamp in present.items() if name not in known or (stamp and stamp != known[name])}
            yield from self._fetch(changed.union(present.keys() & plan.again), EVERYTHING)
        absent = known.keys() - present.keys() - self._have
        if absent and not self.shortfall:
            # A record that can still be asked for has only dropped out of the server's index.
            with suppress(CswError):
                absent -= {raw.name for raw in self._by_id(absent, "brief")}
            self.gone = absent

    def _listing(self, part: Slice) -> tuple[dict[str, str | None], bool]:
        """Each identifier with its dateStamp, and whether any record has no identifier."""
        stamps = {raw.identifier: raw.stamp for raw in self.walk("summary").cover(part)}
        return {name: stamp for name, stamp in stamps.items() if name}, None in stamps

    def _by_id(self, identifiers: Iterable[str], detail: Detail) -> Iterator[RawRecord]:
        groups = batched(sorted(identifiers), _IDENTIFIERS_PER_REQUEST, strict=False)
        ahead = self._settings.harvest_connections + 1
        return chain.from_iterable(self._pool.map(partial(self._server.by_id, detail=detail), groups, buffersize=ahead))

    def _fetch(
        self, names: Collection[str], part: Slice, *, listed: bool = True, walk: bool = False
    ) -> Iterator[RawRecord]:
        """By identifier; where that fails, by walking the slice, which either gives them or says why not."""
        wanted = set(names) - self._have
        self.expected = max(self.expected or 0, len(self._have) + len(wanted))
        try:
            yield from (raw for raw in self._by_id(wanted, "full") if raw.name in wanted)
            walk |= listed and not wanted <= self._have
        except CswError:
            walk = True
        if walk:
            wanted -= self._have
            yield from (raw for raw in self.walk("full").cover(part) if raw.name in wanted or not raw.identifier)
