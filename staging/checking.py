"""Takes a batch's records through validation, on other cores, and into storage."""

from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import tee

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import select, update

from cdi_core import documents, parallel, tables, vocabularies
from cdi_core.code_lists import absent_lists
from cdi_core.database import Database
from cdi_core.providers import Provider
from cdi_core.raw import RawRecord
from cdi_core.settings import Settings
from cdi_core.tables import entry
from cdi_core.times import now
from harvester.source import Source
from staging import batches, entries, ledger, settling
from staging.arrivals import Arrival
from staging.batches import Batch, Counts, Status
from staging.inspection import Inspector
from validation.check import Checker

# Records so far, and how many the source promised.
type Progress = Callable[[int, int | None], None]


class Checking(Struct, frozen=True):
    database: Database
    settings: Settings
    actor: str
    progress: Progress = lambda received, expected: None

    def _inspector(self, provider: Provider) -> Inspector:
        with self.database.read() as connection:
            checker = Checker(vocabularies.snapshot(connection), self.settings.rule_grades, now())
        return Inspector(provider.name, provider.edmo_codes, checker)

    def _receive(self, inspector: Inspector, into: Batch, source: Source) -> int:
        def recognised(chunk: list[RawRecord]) -> list[RawRecord | Arrival]:
            with self.database.read() as connection:
                return ledger.recognise(connection, into, chunk)

        with self.database.read() as connection:
            delivery = 1 if into.status is Status.RECEIVING else entries.next_delivery(connection, into.id)
        earlier, received = into.counts.received if into.status is Status.RECEIVING else 0, 0
        work = map(recognised, parallel.chunks(source.records()))
        with closing(parallel.spread(inspector, work, self.settings.workers)) as results:
            for inspected in results:
                with self.database.write() as connection:
                    # Stops the work if someone has removed or approved the batch meanwhile.
                    batches.claim(connection, into.id, {into.status}, "filled")
                    entries.add(connection, into.id, delivery, received, inspected)
                    received += len(inspected.arrivals)
                    if into.status is Status.RECEIVING:
                        so_far = asdict(Counts(received=earlier + received))
                        connection.execute(update(tables.batch).filter_by(id=into.id).values(counts=so_far))
                self.progress(earlier + received, source.expected)
        return received

    def _inspect_again(self, inspector: Inspector, into: Batch) -> None:
        def stored(page: Sequence[entries.AnyRow]) -> list[RawRecord]:
            with self.database.read() as connection:
                packed = documents.fetch(connection, {row.sha256 for row in page})
            return [RawRecord(row.name, packed[row.sha256].unpack_xml(), row.identifier) for row in page]

        invalid = select(*entry.c["id", "name", "identifier", "sha256"]).where(
            entry.c.batch_id == into.id, ~entry.c.valid, ~entry.c.replaced, entry.c.sha256.is_not(None)
        )
        pages, riders = tee(entries.pages(self.database, invalid, parallel.CHUNK_RECORDS))
        done = 0
        for inspected, page in zip(
            parallel.spread(inspector, map(stored, pages), self.settings.workers), riders, strict=True
        ):
            with self.database.write() as connection:
                entries.renew(connection, dict(zip((row.id for row in page), inspected.arrivals, strict=True)))
            self.progress(done := done + len(page), None)

    def _check_again(self, provider: Provider, into: Batch) -> Batch:
        inspector = self._inspector(provider)
        self._inspect_again(inspector, into)
        return self._settle_or_wait(provider, inspector, into)

    def _settle_or_wait(self, provider: Provider, inspector: Inspector, into: Batch) -> Batch:
        if not (absent := absent_lists(inspector.checker.vocabularies)):
            return self._settle(into)
        with self.database.read() as connection:
            came_meanwhile = not vocabularies.lacks_needed(connection)
        if came_meanwhile:
            return self._check_again(provider, into)
        reason = f"It waits for the vocabularies {', '.join(absent)}. Run `cdi vocab sync`, or `cdi vocab load`."
        with self.database.write() as connection:
            claimed = batches.claim(connection, into.id, {Status.CHECKING}, "checked")
            return batches.move(connection, claimed, Status.CHECKING, actor=self.actor, action="wait", waits_for=reason)

    def _settle(self, into: Batch) -> Batch:
        return settling.settle(self.database, into, self.settings, actor=self.actor)
