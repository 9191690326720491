"""Harvest and promotion, beside pycsw's Harvest and beside bare lxml, in one run."""

import argparse
import json
import os
import platform
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from lxml import etree

from benchmarks.measure import measure, quickest
from benchmarks.source import EDMO_CODES, Multiplied, Source, generated
from cdi_service.demo.terms import write_vocabularies
from tests.servers import postgresql, pycsw
from validation.schema import schema

CDI = Path(sys.executable).with_name("cdi")
# An installed program has its bytecode.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(("CDI_", "PYTHONDONT"))}
EMPTY_TYPER = "import typer; app = typer.Typer(); app.command('a')(lambda: 0); app.command('b')(lambda: 0); app()"


def show(what, figure, note=""):
    print(f"{what:<46}{figure:>16}  {note}", flush=True)


def floor(documents):
    """CPU seconds for lxml to parse and validate, and nothing else."""
    parser, xsd = etree.XMLParser(resolve_entities=False), schema()
    started = time.process_time()
    assert all(xsd.validate(etree.fromstring(xml, parser)) for xml in documents)
    return time.process_time() - started


def disk_bytes(folder):
    return sum(file.stat().st_size for file in folder.glob("*.sqlite*"))


class Installation:
    def __init__(self, folder, url, database_url=""):
        folder.mkdir()
        self.folder = folder
        self._environment = ENVIRONMENT | {"CDI_HOME": str(folder), "CDI_DATABASE_URL": database_url}
        write_vocabularies(folder / "terms.csv")
        self.cdi("vocab", "load", folder / "terms.csv")
        self.cdi("provider", "add", "centre", "--edmo", *EDMO_CODES, "--csw", url)

    def cdi(self, *arguments, **options):
        return measure([CDI, *arguments], self._environment, **options)

    def batch(self, *arguments, status, **counts):
        usage = self.cdi(*arguments, "--json")
        batch = json.loads(usage.output)
        assert (batch["status"], batch["complete"]) == (status, True), batch
        assert counts.items() <= batch["counts"].items(), batch
        return usage


def ours(label, installation, size, floor_seconds):
    harvest = installation.batch("harvest", "centre", status="review", new=size)
    installation.cdi("batch", "approve", "1", "--data-ready")
    promotion = installation.batch("promote", status="promoted", new=size)
    show(f"{label}: harvest", f"{size / harvest.seconds:,.0f} a second", f"{harvest.seconds:.1f} s")
    show(f"{label}: CPU", f"{harvest.cpu / floor_seconds:.1f}x lxml", "target: at most 6x")
    show(f"{label}: memory", f"{harvest.peak_mb:.0f} MB", "target: under 500")
    show(f"{label}: promotion", f"{promotion.seconds / harvest.seconds:.1%}", f"{promotion.seconds:.2f} s; at most 10%")
    return harvest


def other_commands(installation, size):
    again = installation.batch("harvest", "centre", "--full", status="empty", unchanged=size)
    show("  harvest --full, nothing changed", f"{again.seconds:.2f} s")
    for arguments in ["harvest centre", "record list --json", "batch records 1", "batch show 1", "batch rollback 1"]:
        show(f"  {arguments}", f"{installation.cdi(*arguments.split()).seconds:.2f} s")


def theirs(folder, source, size):
    plain = Source()
    for identifier, revised in source.revised.items():
        plain.put_xml(identifier, revised, pycsw.plain_iso(source.xml(identifier)))
    folder.mkdir()
    with plain.served() as url:
        usage = measure(pycsw.command(folder, "harvest", url, "100"))
    seconds, stored = usage.output.split()[-2:]
    assert int(stored) == size, f"pycsw stored {stored}"
    show("pycsw: Harvest", f"{size / float(seconds):,.0f} a second", f"{usage.peak_mb:.0f} MB")
    show("pycsw: disk", f"{disk_bytes(folder) / size / 1000:.1f} KB a record")
    return float(seconds), disk_bytes(folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--skip", nargs="*", default=[], choices=["pycsw", "postgresql", "tenfold"])
    options = parser.parse_args()
    size, source = options.records, Source()
    for record in generated(size, options.seed):
        source.put(record)
    documents = list(map(source.xml, source.revised))
    print(f"{size:,} records of {sum(map(len, documents)) / size / 1000:.1f} KB; ", end="")
    print(f"{os.process_cpu_count()} {platform.machine()} cores; Python {platform.python_version()}")
    floor_seconds = floor(documents)
    show("lxml parse and XSD", f"{floor_seconds / size * 1000:.2f} ms a record")
    with ExitStack() as stack:
        folder, url = Path(stack.enter_context(tempfile.TemporaryDirectory())), stack.enter_context(source.served())
        sqlite = Installation(folder / "sqlite", url)
        harvest, disk = ours("SQLite", sqlite, size, floor_seconds), disk_bytes(sqlite.folder)
        show("SQLite: disk", f"{disk / size / 1000:.1f} KB a record")
        other_commands(sqlite, size)
        if "postgresql" not in options.skip:
            with postgresql.cluster(durable=True) as cluster:
                installation = Installation(folder / "postgresql", url, cluster.new_database())
                ours("PostgreSQL (CPU, memory: ours)", installation, size, floor_seconds)
                other_commands(installation, size)
        if "tenfold" not in options.skip:
            with Multiplied(source, 10).served() as larger:
                ours("SQLite, ten times the size", Installation(folder / "ten", larger), size * 10, floor_seconds * 10)
        if "pycsw" not in options.skip:
            their_seconds, their_disk = theirs(folder / "pycsw", source, size)
            show("Speed against pycsw (SQLite)", f"{their_seconds / harvest.seconds:.1f}x", "target: at least 10x")
            show("Disk against pycsw (SQLite)", f"{disk / their_disk:.1%}", "target: at most 10%")
    empty = [sys.executable, "-c", EMPTY_TYPER]
    plain = [sys.executable, "-c", EMPTY_TYPER.replace("Typer()", "Typer(rich_markup_mode=None)")]
    own, usual, bare = (quickest([*command, "--help"], ENVIRONMENT) for command in ([CDI], empty, plain))
    show("cdi --help against an empty typer app", f"{own / usual:.2f}x", f"{own * 1000:.0f} ms; target: at most 1.5x")
    show("  the same, with plain help like ours", f"{own / bare:.2f}x")


if __name__ == "__main__":
    main()
