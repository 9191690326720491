"""A slow source beside an OWSLib loop, and a week in which nothing changed beside the first harvest."""

import tempfile
import time
from pathlib import Path

from owslib.catalogue.csw2 import CatalogueServiceWeb

from benchmarks.installation import Installation
from benchmarks.measure import show
from benchmarks.source import Multiplied, Source, generated
from cdi_core.xml import NAMESPACES
from tests.servers.faulty_csw import FaultyCsw

SLOW_RECORDS = 3000


def owslib_loop(url):
    """Fetches every page in turn, and stores nothing."""
    started, csw, start, received = time.perf_counter(), CatalogueServiceWeb(url, skip_caps=True), 1, 0
    while start:
        csw.getrecords2(
            typenames="gmd:MD_Metadata", esn="full", outputschema=NAMESPACES["gmd"], startposition=start, maxrecords=100
        )
        start, received = csw.results["nextrecord"], received + len(csw.records)
    assert received == SLOW_RECORDS, received
    return time.perf_counter() - started


def run(options):
    records, base, slow = generated(options.records, options.seed), Source(), FaultyCsw(latency=0.2, page_cap=10)
    for record in records:
        base.put(record)
    for record in generated(SLOW_RECORDS, options.seed):
        slow.put(record)
    with tempfile.TemporaryDirectory() as folder:
        with slow.served() as url:
            ours = Installation(Path(folder, "slow"), url).batch(
                "harvest", "centre", status="review decisions", received=SLOW_RECORDS
            )
            theirs = owslib_loop(url)
        show(
            "200 ms a request, pages of 10",
            f"{theirs / ours.seconds:.1f}x OWSLib",
            f"{ours.seconds:.1f} s against {theirs:.1f}; target: at least 3x",
        )
        with Multiplied(base, 5).served() as url:
            installation = Installation(Path(folder, "large"), url)
            first = installation.batch("harvest", "centre", status="review decisions", received=5 * options.records)
            show(f"First harvest of {5 * options.records:,}", f"{first.seconds:.1f} s", f"{first.peak_mb:.0f} MB")
            for command in ["batch keep 1 --all", "batch approve 1 --data-ready", "promote"]:
                installation.cdi(*command.split())
            for option, target in [("--sweep", "25%"), ("--no-sweep", "2%")]:
                week = installation.batch("harvest", "centre", option, status="empty", received=0)
                show(
                    f"Next week, {option}",
                    f"{week.seconds / first.seconds:.1%}",
                    f"{week.seconds:.1f} s, {week.peak_mb:.0f} MB; target: at most {target}",
                )
