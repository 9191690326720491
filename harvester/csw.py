"""One harvest of a CSW. Dates make it quick; a sweep of all identifiers makes it true."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import date
from itertools import batched, chain

from msgspec import Struct

from cdi_core.errors import CdiError
from cdi_core.raw import RawRecord
from cdi_core.settings import Settings
from harvester.client import Client, CswError, PassingError
from harvester.protocol import NAMELESS
from harvester.query import Detail, Slice
from harvester.server import EVERYTHING, Server
from harvester.source import Source
from harvester.walk import Walk

_IDENTIFIERS_PER_REQUEST = 20
_FEW = 50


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
        nameless: set[bytes] = set()
        try:
            with self.connected():
                for raw in self._harvest():
                    self._have.add(raw.name)
                    if raw.identifier or raw.xml not in nameless:
                        yield raw
                    if not raw.identifier:
                        nameless.add(raw.xml)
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
            present, nameless = {}, NAMELESS in self._have
        if window.since and plan.known is None:
            yield from self._fetch(plan.again, EVERYTHING)
            return
        known = plan.known or {}
        if window.since:
            present, nameless = self._listing(EVERYTHING)
            changed = {name for name, stamp in present.items() if name not in known or (stamp and stamp != known[name])}
            yield from self._fetch(changed.union(present.keys() & plan.again), EVERYTHING, walk=nameless)
        absent = known.keys() - present.keys() - self._have
        if absent and nameless:
            self.notices.append("Deletions are held while a record has no identifier, since it may be one of them.")
        elif absent and not self.shortfall:
            self.gone = set(chain.from_iterable(self._in_groups(self._confirmed_absent, absent)))

    def _confirmed_absent(self, names: Sequence[str]) -> set[str]:
        """A record that can still be asked for has only dropped out of the server's index."""
        try:
            return set(names) - {raw.name for raw in self._server.by_id(names, "brief")}
        except PassingError:
            return set()
        except CswError:
            if len(names) > 1 and self._server.by_id_works:
                return {name for one in names for name in self._confirmed_absent([one])}
            return set(names)

    def _listing(self, part: Slice) -> tuple[dict[str, str | None], bool]:
        """Each identifier with its dateStamp, and whether any record has no identifier."""
        stamps = {raw.identifier: raw.stamp for raw in self.walk("summary").cover(part)}
        return {name: stamp for name, stamp in stamps.items() if name}, None in stamps

    def _in_groups[T](self, ask: Callable[[Sequence[str]], T], names: Iterable[str]) -> Iterator[T]:
        groups = batched(sorted(names), _IDENTIFIERS_PER_REQUEST, strict=False)
        return self._pool.map(ask, groups, buffersize=self._settings.harvest_connections + 1)

    def _by_id(self, names: Sequence[str]) -> list[RawRecord]:
        """Halves a group that is refused, down to the record at fault."""
        try:
            return self._server.by_id(names, "full")
        except CswError:
            # Raises if the server answers nothing any more.
            self._server.count(EVERYTHING)
            if len(names) == 1 or not self._server.by_id_works:
                return []
            return self._by_id(names[: len(names) // 2]) + self._by_id(names[len(names) // 2 :])

    def _fetch(self, names: Collection[str], part: Slice, *, walk: bool = False) -> Iterator[RawRecord]:
        """By identifier. Where that leaves doubt, a walk of the slice either gives them or says why not."""
        wanted, server = set(names) - self._have, self._server
        self.expected = max(self.expected or 0, len(self._have) + len(wanted))
        yield from (raw for raw in chain.from_iterable(self._in_groups(self._by_id, wanted)) if raw.name in wanted)
        if wanted := wanted - self._have:
            # A backslash would escape something in a pattern.
            walk |= (
                len(wanted) > _FEW or "\\" in "".join(wanted) or not (server.by_id_works and server.identifiers_work)
            )
        if walk:
            known = self._plan.known
            for raw in self.walk("full").cover(part):
                is_new = known is not None and raw.name not in known and raw.name not in self._have
                if raw.name in wanted or is_new or not raw.identifier:
                    yield raw
            return
        for name in sorted(wanted):
            if any(raw.name == name for raw in server.page(Slice(like=name), 1, _FEW, "brief")[1]):
                self.fall_short(f"{name} is missing. The server lists it, but cannot send it as ISO 19139.")
