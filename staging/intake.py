"""Brings a harvest or an upload into a batch."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import date

from sqlalchemy import Connection

from cdi_core import audit, dialects, providers, vocabularies
from cdi_core.errors import BusyError, CdiError
from cdi_core.providers import Provider
from harvester.csw import Csw
from harvester.source import Source
from staging import batches, deletions, entries, harvests
from staging.batches import Batch, Origin, Status
from staging.checking import Checking
from validation.check import check_grades

_CORRECTABLE = {Status.DECISIONS, Status.REVIEW}
_INTERRUPTED = "It was interrupted before everything had arrived. Submit it again."


class Intake(Checking, frozen=True):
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
        with self._alone(name) as provider:
            with self.database.write() as connection:
                provider = providers.locked(connection, name)
                into = harvests.open_or_resume(connection, provider, self.settings, since, full=full, actor=self.actor)
            if into.status is Status.CHECKING:
                return self._check_again(provider, into)
            with self.database.read() as connection:
                plan = harvests.plan(connection, provider, into, sweep=sweep)
                csw = Csw(
                    providers.csw_address(provider), plan, self.settings, providers.credentials(connection, provider)
                )

            def stage_deletions(connection: Connection) -> str | None:
                return deletions.stage(connection, into, csw.gone, confirmed=allow_deletions)

            return self._fill(provider, into, csw, stage_deletions)

    def submit(self, name: str, source: Source) -> Batch:
        """Opens a batch, or corrects the one in review. Whether all arrived is in `source.shortfall`."""
        with self._alone(name) as provider:
            with self.database.write() as connection:
                provider = providers.locked(connection, name)
                into = batches.open_batch(connection, provider.id) or batches.start(
                    connection, provider.id, Origin.UPLOAD, actor=self.actor
                )
                if into.status not in _CORRECTABLE and (into.status, into.source) != (Status.RECEIVING, Origin.UPLOAD):
                    raise batches.busy(into)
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
                raise BusyError(f"Another harvest or upload for {provider.name} is running. Wait for it to end.")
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
