"""The demo's story, told by running real commands in a folder of its own."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from cdi_core.errors import CdiError
from cdi_core.geometry import Box
from cdi_core.record import URN_PREFIX, Record, Term
from cdi_core.times import now
from cdi_core.writer import write
from cdi_service.demo.catalogue import Catalogue
from cdi_service.demo.cruises import NORDIC, PACIFIC, cruises
from cdi_service.demo.terms import write_vocabularies
from cdi_service.output import say

_MARKER = ".cdi-demo"


class Tour:
    def __init__(self, folder: Path, run: Callable[[list[str]], object]) -> None:
        self.home, self.samples, self._run = folder / "home", folder / "samples", run

    def stage(self, title: str) -> None:
        say()
        say(f"== {title}")

    def cdi(self, *words: object) -> None:
        arguments = [str(word) for word in words]
        say(f"$ cdi {shlex.join(arguments)}")
        self._run([f"--home={self.home}", *arguments])

    def save(self, name: str, records: list[Record]) -> Path:
        (folder := self.samples / name).mkdir()
        for record in records:
            (folder / f"{record.local_id}.xml").write_bytes(write(record))
        return folder

    def release(self, *batches: int) -> None:
        for number in batches:
            self.cdi("batch", "approve", number, "--data-ready")
        self.cdi("promote")


def run_tour(folder: Path, run: Callable[[list[str]], object]) -> None:
    tour = Tour(folder, run)
    _prepare(folder, tour)
    # A proxy could not reach the example CSW.
    os.environ["no_proxy"] = "127.0.0.1"
    nordic, pacific = list(islice(cruises(NORDIC), 80)), list(islice(cruises(PACIFIC), 20))
    catalogue = Catalogue()
    for record in [*nordic[:60], *_spoiled(nordic[3:5])]:
        catalogue.put(record)
    with catalogue.served() as address:
        _first_week(tour, address, pacific)
        _later_weeks(tour, catalogue, nordic)
    _duplicate(tour, nordic[8])
    tour.stage("A withdrawal takes effect at once, and everything is on record")
    tour.cdi("record", "withdraw", PACIFIC.name, pacific[5].local_id)
    tour.cdi("batch", "list")
    _farewell(tour, nordic)


def _prepare(folder: Path, tour: Tour) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / _MARKER).exists() and any(folder.iterdir()):
        raise CdiError(f"{folder} holds files that no demo made. Name a new folder with --dir.")
    (folder / _MARKER).touch()
    for made in (tour.home, tour.samples):
        if made.exists():
            shutil.rmtree(made)
    tour.samples.mkdir()
    write_vocabularies(tour.samples / "vocabularies.csv")


def _spoiled(records: list[Record]) -> list[Record]:
    mistyped, foreign = records
    return [
        replace(mistyped, parameters=(Term("TEMPP", "Temperature"),)),
        replace(foreign, author=NORDIC.partner),
    ]


def _first_week(tour: Tour, address: str, pacific: list[Record]) -> None:
    tour.stage("The operator loads the vocabularies and registers two data centres")
    tour.cdi("vocab", "load", tour.samples / "vocabularies.csv")
    tour.cdi("provider", "add", NORDIC.name, "--edmo", NORDIC.organisation.edmo_code, "--csw", address)
    tour.cdi("provider", "add", PACIFIC.name, "--edmo", PACIFIC.organisation.edmo_code)
    tour.stage("One centre's CSW is harvested, and two records are refused")
    tour.cdi("harvest", NORDIC.name)
    tour.cdi("batch", "errors", 1)
    tour.stage("The other centre sends files, from a cruise across the antimeridian")
    tour.cdi("submit", PACIFIC.name, tour.save("pacific", pacific))
    tour.stage("Both approve, and the valid records go into production")
    tour.release(1, 2)


def _later_weeks(tour: Tour, catalogue: Catalogue, nordic: list[Record]) -> None:
    tour.stage("Next week nothing has changed: the known errors raise no new alarm")
    tour.cdi("harvest", NORDIC.name)
    tour.stage("The centre mends both, without touching their revision dates; they are asked for again")
    for record in nordic[3:5]:
        catalogue.put(record)
    tour.cdi("harvest", NORDIC.name)
    tour.release(4)
    tour.stage("It revises a record, which becomes version 2; a roll-back restores version 1")
    revised = replace(nordic[0], title=f"{nordic[0].title} (recalibrated)", revision_date=now().date().isoformat())
    catalogue.put(revised)
    tour.cdi("harvest", NORDIC.name)
    tour.release(5)
    tour.cdi("batch", "rollback", 5)
    tour.cdi("record", "history", NORDIC.name, revised.local_id)


def _duplicate(tour: Tour, original: Record) -> None:
    tour.stage("The other centre holds a copy of one cast, with its position rounded, and drops it")
    position = round(original.boxes[0].west, 2), round(original.boxes[0].south, 2)
    centre = PACIFIC.organisation
    copy = replace(original, local_id="GUEST_07", dataset_id="GUEST_07", author=centre, boxes=(Box.around([position]),))
    tour.cdi("submit", PACIFIC.name, tour.save("pacific-guest", [copy]))
    tour.cdi("batch", "duplicates", 6)
    tour.cdi("batch", "drop", 6, copy.local_id)
    tour.release(6)


def _farewell(tour: Tour, nordic: list[Record]) -> None:
    fresh, faulty = tour.save("nordic-new-cruise", nordic[60:]), tour.save("faulty", _spoiled(nordic[63:65]))
    (faulty / "cut-short.xml").write_bytes(write(nordic[65])[:5000])
    untidy = write(nordic[66]).replace(URN_PREFIX.encode(), b"").replace(b"Kaigata 1", b"")
    (faulty / "untidy.xml").write_bytes(untidy)
    on_path = (found := shutil.which("cdi")) and Path(found).resolve() == Path(sys.argv[0]).resolve()
    program = ["cdi"] if on_path else [sys.executable, "-m", "cdi_service"]
    tour.stage("Your turn (the example CSW has stopped, but the files and the database stay)")
    for words in [
        ["validate", str(faulty)],
        ["repair", str(faulty / "untidy.xml"), "--out", str(tour.samples / "mended")],
        ["submit", NORDIC.name, str(fresh)],
        ["record", "list"],
        ["record", "xml", NORDIC.name, nordic[6].local_id],
        ["audit"],
    ]:
        say(shlex.join([*program, "--home", str(tour.home), *words]))
