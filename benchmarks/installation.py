"""An installation that the benchmarks drive through the `cdi` command."""

import json
import os
import sys
from pathlib import Path

from benchmarks.measure import measure
from benchmarks.source import EDMO_CODES
from cdi_service.demo.terms import write_vocabularies

CDI = Path(sys.executable).with_name("cdi")
# An installed program has its bytecode.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(("CDI_", "PYTHONDONT"))}


class Installation:
    def __init__(self, folder, url, database_url=""):
        folder.mkdir()
        self.folder = folder
        self._environment = ENVIRONMENT | {"CDI_HOME": str(folder), "CDI_DATABASE_URL": database_url}
        self._environment["CDI_VOCAB_AUTO_SYNC"] = "false"
        write_vocabularies(folder / "terms.csv")
        self.cdi("vocab", "load", folder / "terms.csv")
        self.cdi("provider", "add", "centre", "--edmo", *EDMO_CODES, "--csw", url)

    def cdi(self, *arguments, **options):
        return measure([CDI, *arguments], self._environment, **options)

    def batch(self, *arguments, status, **counts):
        usage = self.cdi(*arguments, "--json")
        batch = json.loads(usage.output)
        assert batch["status"] in status.split(), batch
        assert batch["complete"], batch
        assert counts.items() <= batch["counts"].items(), (
            batch,
            self.cdi("batch", "errors", str(batch["batch"])).output,
        )
        return usage
