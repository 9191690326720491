"""One installation, driven through the functions that the commands call, or through the command itself."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from itertools import count

from msgspec.structs import asdict

from cdi_core import providers, vocabularies
from cdi_core.database import open_database
from cdi_core.settings import Settings
from cdi_service.demo.terms import write_vocabularies
from harvester.files import Files
from production import records, withdrawal
from staging import batches, decisions, log, promotion, review
from staging.intake import Intake
from tests.servers.faulty_csw import FaultyCsw

CDI = [sys.executable, "-m", "cdi_service"]


def counts(batch):
    """The outcomes that occurred."""
    return {name: number for name, number in asdict(batch.counts).items() if number and name != "received"}


def run_cdi(*arguments, status=0, **environment):
    done = subprocess.run([*CDI, *map(str, arguments)], env=os.environ | environment, capture_output=True, check=False)
    assert done.returncode == status, done.stderr.decode()
    assert b"Traceback" not in done.stderr
    return done


def json_of(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


class Network:
    name = "nordic"

    def __init__(self, database, settings, folder, csw, url):
        self.database, self.settings, self.folder, self.csw, self.url = database, settings, folder, csw, url
        self.intake = Intake(database, settings, "tester")
        self._uploads = count()

    @classmethod
    @contextmanager
    def opened(cls, database_url, folder):
        settings, csw = Settings(database_url=database_url), FaultyCsw()
        with open_database(settings) as database, csw.served() as url:
            yield cls(database, settings, folder, csw, url)

    def load_vocabularies(self):
        write_vocabularies(self.folder / "terms.csv")
        vocabularies.load_files(self.database, [self.folder / "terms.csv"], actor="tester")

    def register(self, name=name, codes=(90001,)):
        providers.add(self.database, name, codes, self.url, actor="tester")

    def set(self, codes=None, url=None):
        providers.change(self.database, self.name, codes, url, actor="tester")

    def cdi(self, *arguments, **options):
        return run_cdi(*arguments, CDI_DATABASE_URL=self.settings.database_url, **options)

    def json(self, *arguments, **options):
        return json_of(self.cdi(*arguments, "--json", **options))

    def start(self, *arguments):
        environment = os.environ | {"CDI_DATABASE_URL": self.settings.database_url}
        return subprocess.Popen([*CDI, *map(str, arguments)], env=environment, stdout=subprocess.DEVNULL)

    def harvest(self, since=None, **options):
        return self.intake.harvest(self.name, since, **options)

    def files(self, *documents):
        (folder := self.folder / f"upload-{next(self._uploads)}").mkdir()
        for number, content in enumerate(documents):
            (folder / f"{number:05}.xml").write_bytes(content)
        return folder

    def submit(self, *documents, provider=name):
        return self.intake.submit(provider, Files([self.files(*documents)]))

    def approve(self, batch):
        return review.approve(self.database, batch.id, data_ready=True, actor="tester")

    def promote(self):
        return list(promotion.promote_approved(self.database, self.settings, actor="tester"))

    def release(self, batch):
        self.approve(batch)
        (promoted,) = self.promote()
        return promoted

    def decide(self, batch, verdict, *ids):
        return decisions.decide(self.database, self.settings, batch.id, verdict, ids or None, actor="tester")

    def pairs(self, batch, **options):
        with self.database.read() as connection:
            return [
                (one.local_id, one.other_local_id, one.kind) for one in decisions.pairs(connection, batch.id, **options)
            ]

    def remove(self, batch):
        return review.remove(self.database, batch.id, actor="tester")

    def roll_back(self, batch):
        return promotion.roll_back(self.database, batch.id, actor="tester")

    def withdraw(self, *ids, withdrawn=True):
        with self.database.read() as connection:
            provider = providers.find(connection, self.name)
        return withdrawal.set_withdrawn(self.database, provider, ids, withdrawn, actor="tester")

    def reinstate(self, *ids):
        return self.withdraw(*ids, withdrawn=False)

    def batch(self, number):
        with self.database.read() as connection:
            return batches.get(connection, number)

    def errors(self, batch, **options):
        with self.database.read() as connection:
            reports = log.reports(connection, batch.id, **options)
            return [(report.local_id, *(found.rule for found in report.findings)) for report in reports]

    def listings(self):
        with self.database.read() as connection:
            return list(records.listed(connection))

    def production(self):
        return {listing.local_id: listing.version for listing in self.listings()}

    def document(self, typed, version=None):
        with self.database.read() as connection:
            (listing,) = records.find(connection, providers.find(connection, self.name), [typed])
            return records.document(connection, listing, version)

    def titles(self):
        return {local_id: self.document(local_id).unpack_record().title for local_id in self.production()}
