"""The duplicate check of a 10,000-record batch against a large production, beside that batch's intake."""

import json
import tempfile
import time
from contextlib import ExitStack
from itertools import batched, chain, islice
from pathlib import Path

from msgspec.structs import asdict, replace
from sqlalchemy import insert, select

from benchmarks.installation import Installation
from benchmarks.measure import show
from benchmarks.source import Source
from cdi_core import dialects, documents, packing, tables
from cdi_core.database import open_database
from cdi_core.settings import Settings
from cdi_core.times import now
from cdi_service.demo.cruises import NORDIC, PACIFIC, cruises
from production import publishing
from staging import batches, duplicates
from staging.footprints import trace_of
from tests.planted import planted, recall_and_precision
from tests.servers import postgresql

BATCH, PLANTED = 10_000, 2_000


def renamed(records, prefix):
    return (replace(record, local_id=prefix + record.local_id) for record in records)


def publish(database, traces):
    """Fills production without intake. The rows share one stored document, which the check never reads."""
    with database.write() as connection:
        documents.store(connection, {b"key": packing.pack([(b"<a/>", None, None)])[0]})
        row = {"provider_id": 1, "source": "upload", "moves_watermark": False, "status": "promoted", "complete": True}
        connection.execute(
            insert(tables.batch).values(
                row | {"counts": asdict(batches.Counts()), "started_at": now(), "changed_at": now()}
            )
        )
        shared = {"batch_id": 1, "delivery": 1, "position": 0, "name": "", "sha256": b"key", "seen_at": now()}
        shared |= {"valid": True, "repeated": False, "replaced": False, "outcome": "new"}
        for some in batched(traces, 20_000, strict=False):
            rows = [shared | {"edmo_code": code, "local_id": name} | trace._asdict() for code, name, trace in some]
            connection.execute(insert(tables.entry), rows)
        publishing.publish(
            connection, select(*tables.entry.c["id", "edmo_code", "local_id", "sha256"]).subquery(), 1, actor=""
        )
    dialects.refresh_statistics(database.engine, tables.entry, tables.record, tables.version)


def measure_on(label, installation, settings, traces, plants, tracing):
    with open_database(settings) as database:
        publish(database, traces)
        intake = installation.batch("harvest", "centre", status="decisions", received=BATCH, invalid=0)
        with database.write() as connection:
            started = time.perf_counter()
            duplicates.refresh(connection, batches.get(connection, 2), settings)
            seconds = time.perf_counter() - started
    show(f"{label}: intake", f"{intake.seconds:.1f} s")
    show(f"{label}: search for duplicates", f"{seconds / intake.seconds:.1%}", f"{seconds:.2f} s; target: at most 10%")
    show("  footprints, made by the workers", f"{tracing / intake.cpu:.1%}", f"of the intake's CPU; {tracing:.2f} s")
    lines = map(json.loads, installation.cdi("batch", "duplicates", "2", "--json").output.splitlines())
    recall, precision = recall_and_precision(plants, [(line["local_id"], line["other_local_id"]) for line in lines])
    show("  recall, precision", f"{recall:.1%}, {precision:.1%}", "targets: 99%, 95%; a chance meeting counts as wrong")
    for command in ["batch duplicates 2", "batch drop 2 --all", "batch approve 2 --data-ready", "promote"]:
        show(f"  cdi {command}", f"{installation.cdi(*command.split()).seconds:.2f} s")


def run(options):
    originals, plants = planted(PLANTED, options.seed)
    others = (
        islice(cruises(centre, options.seed + 1), (options.network - PLANTED) // 2) for centre in (NORDIC, PACIFIC)
    )
    published = chain(originals, renamed(chain.from_iterable(others), "old-"))
    traces = [(record.author.edmo_code, record.local_id, trace_of(record)) for record in published]
    fresh = (islice(cruises(centre, options.seed + 2), (BATCH - PLANTED) // 2) for centre in (NORDIC, PACIFIC))
    records, source = [*plants, *renamed(chain.from_iterable(fresh), "new-")], Source()
    started = time.process_time()
    for record in records:
        trace_of(record)
    tracing = time.process_time() - started
    for record in records:
        source.put(record)
    print(f"{BATCH:,} records, {PLANTED:,} of them planted copies and look-alikes, against {len(traces):,}")
    with ExitStack() as stack:
        folder, url = Path(stack.enter_context(tempfile.TemporaryDirectory())), stack.enter_context(source.served())
        databases = {"SQLite": f"sqlite:///{folder}/cdi.sqlite"}
        if "postgresql" not in options.skip:
            databases["PostgreSQL"] = stack.enter_context(postgresql.cluster(durable=True)).new_database()
        for label, address in databases.items():
            installation = Installation(folder / label, url, address)
            measure_on(label, installation, Settings(database_url=address), traces, plants, tracing)
