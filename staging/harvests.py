"""What a harvest asks for."""

from datetime import date, timedelta

from sqlalchemy import Connection, select

from cdi_core import audit, providers
from cdi_core.errors import CdiError
from cdi_core.providers import Provider
from cdi_core.settings import Settings
from cdi_core.tables import entry
from harvester.csw import Plan
from staging import batches, entries, ledger
from staging.batches import Batch, Origin, Status


def open_or_resume(
    connection: Connection, provider: Provider, settings: Settings, since: date | None, *, full: bool, actor: str
) -> Batch:
    address = providers.csw_address(provider)
    if left := batches.open_batch(connection, provider.id):
        if left.status is Status.RECEIVING and left.address != address:
            raise CdiError(
                f"Batch {left.id} was interrupted at the old address. End it with `cdi batch remove {left.id}`."
            )
        if left.address != address or left.status not in {Status.RECEIVING, Status.CHECKING} or left.waits_for:
            raise batches.busy(left)
        if left.since and (full or (since and since < left.since)):
            raise CdiError(f"Batch {left.id} was interrupted, and asks for less than this. {left.next_step}")
        if left.status is Status.RECEIVING:
            # Those cannot be told from the ones that will come again.
            entries.discard(connection, entries.pending(left.id) & entry.c.identifier.is_(None))
        audit.note(connection, actor, "resume", provider_id=provider.id, batch_id=left.id)
        return left
    watermark = ledger.watermark(connection, provider)
    usual = watermark and watermark - timedelta(days=settings.harvest_overlap_days)
    since = None if full else since or usual
    # A later start than the usual one leaves a gap, which the next harvest must still cover.
    gapless = since is None or (usual is not None and since <= usual)
    return batches.start(connection, provider.id, Origin.CSW, address, since, moves_watermark=gapless, actor=actor)


def plan(connection: Connection, provider: Provider, into: Batch, *, sweep: bool) -> Plan:
    held = select(entry.c.identifier).where(entries.pending(into.id))
    known = ledger.stamps(connection, provider) if sweep or not into.since else None
    return Plan(into.since, ledger.owed_identifiers(connection, provider), known, set(connection.scalars(held)))
