"""Brings a harvest or an upload into a batch."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import date, timedelta
from itertools import tee
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import Connection, insert, select, update

from cdi_core import audit, dialects, documents, parallel, providers, tables, vocabularies
from cdi_core.code_lists import absent_lists
from cdi_core.database import Database
from cdi_core.errors import CdiError
from cdi_core.providers import Provider
from cdi_core.raw import RawRecord
from cdi_core.settings import Settings
from cdi_core.tables import entry
from cdi_core.times import now
from harvester.source import Source
from staging import batches, deletions, entries, ledger, settling
from staging.arrivals import Arrival
from staging.batches import Batch, Counts, Origin, Status
from staging.inspection import Inspector
from validation.check import Checker, check_grades

if TYPE_CHECKING:
    from harvester.csw import Plan

# Records so far, and how many the source promised.
type Progress = Callable[[int, int | None], None]

_CORRECTABLE = {Status.DECISIONS, Status.REVIEW}
_INTERRUPTED = "It was interrupted before everything had arrived. Submit it again."


class Intake(Struct, frozen=True):
    database: Database
    settings: Settings
    actor: str
    progress: Progress = lambda received, expected: None

    def harvest(
        self,
        name: str,
        since: date | None = None,
        *,
        full: bool = False,
        sweep: bool = True,
        allow_deletions: bool = False,
    ) -> Batch:
        """Opens a batch, or goes on with one that was interrupted."""
        from harvester.csw import Csw

        with self._alone(name) as provider:
            with self.database.write() as connection:
                provider = providers.locked(connection, name)
                into = self._open_harvest(connection, provider, since, full)
            if into.status is Status.CHECKING:
                return self._check_again(provider, into)
            with self.database.read() as connection:
                plan = _plan(connection, provider, into, sweep)
                csw = Csw(
                    providers.csw_address(provider), plan, self.settings, providers.credentials(connection, provider)
                )

            def stage_deletions(connection: Connection) -> str | None:
                return deletions.stage(connection, into, csw.gone, len(plan.known or ()), confirmed=allow_deletions)

            return self._fill(provider, into, csw, stage_deletions)

    def _open_harvest(self, connection: Connection, provider: Provider, since: date | None, full: bool) -> Batch:
        address = providers.csw_address(provider)
        if left := batches.open_batch(connection, provider.id):
            if left.address != address or left.status not in {Status.RECEIVING, Status.CHECKING} or left.waits_for:
                raise _busy(left)
            if left.status is Status.RECEIVING:
                # Those cannot be told from the ones that will come again.
                entries.discard(connection, entries.pending(left.id) & entry.c.identifier.is_(None))
            audit.note(connection, self.actor, "resume", provider_id=provider.id, batch_id=left.id)
            return left
        watermark = ledger.watermark(connection, provider)
        usual = watermark and watermark - timedelta(days=self.settings.harvest_overlap_days)
        since = None if full else since or usual
        # A later start than the usual one leaves a gap, which the next harvest must still cover.
        gapless = since is None or (usual is not None and since <= usual)
        return self._open(connection, provider, Origin.CSW, address, since, gapless)

    def submit(self, name: str, source: Source) -> Batch:
        """Opens a batch, or corrects the one in review. Whether all arrived is in `source.shortfall`."""
        with self._alone(name) as provider:
            with self.database.write() as connection:
                provider = providers.locked(connection, name)
                into = batches.open_batch(connection, provider.id) or self._open(connection, provider, Origin.UPLOAD)
                if into.status not in _CORRECTABLE and (into.status, into.source) != (Status.RECEIVING, Origin.UPLOAD):
                    raise _busy(into)
            if into.status is Status.RECEIVING:
                return self._fill(provider, into, source)
            self._receive(self._inspector(provider), into, source)
            with self.database.write() as connection:
                audit.note(connection, self.actor, "upload", provider_id=provider.id, batch_id=into.id)
            return self._settle(into)

    def recheck(self, number: int) -> Batch:
        """Checks a batch's invalid records again, after vocabularies or EDMO codes have changed."""
        with self.database.read() as connection:
            name = batches.get(connection, number).provider
        with self._alone(name) as provider:
            with self.database.write() as connection:
                provider = providers.locked(connection, name)
                claimed = batches.claim(connection, number, batches.before(Status.CHECKING), "checked again")
                if (newest := batches.listed(connection, provider.id)[-1]).id != number:
                    raise CdiError(f"Batch {newest.id} has come since batch {number}. Harvest or submit again.")
                into = batches.move(connection, claimed, Status.CHECKING, actor=self.actor, action="recheck")
            return self._check_again(provider, into)

    def recheck_waiting(self) -> list[Batch]:
        """Checks the batches that waited for vocabularies, if those have come."""
        with self.database.read() as connection:
            if vocabularies.lacks_needed(connection):
                return []
            waiting = [found for found in batches.listed(connection, status=Status.CHECKING) if found.waits_for]
        return [self.recheck(found.id) for found in waiting]

    @contextmanager
    def _alone(self, name: str) -> Iterator[Provider]:
        """Shuts out other intakes for the provider. Whatever is half done then belongs to a dead one."""
        check_grades(self.settings.rule_grades)
        with self.database.read() as connection:
            provider = providers.find(connection, name)
        with dialects.try_lock(self.database.engine, dialects.Lock.INTAKE, provider.id) as held:
            if not held:
                raise CdiError(f"Another harvest or upload for {provider.name} is running. Wait for it to end.")
            self._clear_up(provider)
            try:
                yield provider
            except BaseException:
                # The first error is the one to tell, and the next intake clears up too.
                with suppress(Exception):
                    self._clear_up(provider)
                raise

    def _clear_up(self, provider: Provider) -> None:
        with self.database.write() as connection:
            left = batches.open_batch(connection, provider.id)
            if left and left.status is Status.RECEIVING and left.source is Origin.UPLOAD:
                batches.move(connection, left, Status.FAILED, actor=self.actor, action="fail", shortfall=_INTERRUPTED)
            elif left and left.status in _CORRECTABLE:
                entries.discard(connection, entries.pending(left.id))

    def _open(
        self,
        connection: Connection,
        provider: Provider,
        source: Origin,
        address: str | None = None,
        since: date | None = None,
        moves_watermark: bool = False,
    ) -> Batch:
        started = now()
        row: dict[str, Any] = {
            "provider_id": provider.id,
            "source": source,
            "address": address,
            "since": since,
        }
        row |= {"moves_watermark": moves_watermark, "status": Status.RECEIVING, "complete": False}
        row |= {"counts": asdict(Counts()), "started_at": started, "changed_at": started}
        number = connection.execute(insert(tables.batch).values(row).returning(tables.batch.c.id)).scalar_one()
        action = "harvest" if source is Origin.CSW else "submit"
        audit.note(connection, self.actor, action, address or "", provider_id=provider.id, batch_id=number)
        return batches.get(connection, number)

    def _inspector(self, provider: Provider) -> Inspector:
        with self.database.read() as connection:
            checker = Checker(vocabularies.snapshot(connection), self.settings.rule_grades, now())
        return Inspector(provider.name, provider.edmo_codes, checker)

    def _fill(
        self,
        provider: Provider,
        into: Batch,
        source: Source,
        finish: Callable[[Connection], str | None] = lambda _: None,
    ) -> Batch:
        """`finish` runs in the transaction that ends the receiving, and may return a warning."""
        inspector = self._inspector(provider)
        received = self._receive(inspector, into, source)
        with self.database.write() as connection:
            claimed = batches.claim(connection, into.id, {Status.RECEIVING}, "filled")
            notice = " ".join(filter(None, [*source.notices, finish(connection)])) or None
            ending = {"complete": source.shortfall is None, "shortfall": source.shortfall, "notice": notice}
            into = batches.move(connection, claimed, Status.CHECKING, actor=self.actor, action="receive", **ending)
        if into.counts.received > received:
            # What came before the interruption may have been checked while a needed list was absent.
            return self._check_again(provider, into)
        return self._settle_or_wait(provider, inspector, into) if received else self._settle(into)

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


def _plan(connection: Connection, provider: Provider, into: Batch, sweep: bool) -> Plan:
    from harvester.csw import Plan

    held = select(entry.c.identifier).where(entries.pending(into.id))
    known = ledger.stamps(connection, provider) if sweep or not into.since else None
    return Plan(into.since, ledger.owed_identifiers(connection, provider), known, set(connection.scalars(held)))


def _busy(found: Batch) -> CdiError:
    return CdiError(f"{found.provider} has open batch {found.id}, with status {found.status}. {found.next_step}")
