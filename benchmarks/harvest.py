"""Harvest and promotion, beside pycsw's Harvest and beside bare lxml, in one run."""

import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.installation import CDI, ENVIRONMENT, Installation
from benchmarks.measure import floor, measure, quickest, show
from benchmarks.source import Multiplied, Source, generated
from tests.servers import postgresql, pycsw

EMPTY_TYPER = "import typer; app = typer.Typer(); app.command('a')(lambda: 0); app.command('b')(lambda: 0); app()"


def disk_bytes(folder):
    return sum(file.stat().st_size for file in folder.glob("*.sqlite*"))


def ours(label, installation, size, floor_seconds):
    harvest = installation.batch("harvest", "centre", status="review decisions", received=size, invalid=0)
    # Generated cruises now and then meet by chance.
    installation.cdi("batch", "keep", "1", "--all")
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


def run(options):
    size, source = options.records, Source()
    for record in generated(size, options.seed):
        source.put(record)
    documents = list(map(source.xml, source.revised))
    print(f"{size:,} records of {sum(map(len, documents)) / size / 1000:.1f} KB")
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
