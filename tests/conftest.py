import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from tests import samples
from tests.network import Network
from tests.servers import postgresql, pycsw

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")

PARTS = {
    "PostgreSQL": postgresql.find_programs,
    "Chromium": lambda: shutil.which("chromium"),
    "pycsw": pycsw.PYTHON.exists,
}
LACKING = "lacking "


def pytest_addoption(parser):
    parser.addoption("--require-parts", action="store_true", help=f"Fail without any of {', '.join(PARTS)}.")


def pytest_configure(config):
    absent = [name for name, find in PARTS.items() if not find()]
    if absent and config.getoption("--require-parts"):
        raise pytest.UsageError(f"--require-parts: this machine lacks {', '.join(absent)}")


def pytest_terminal_summary(terminalreporter):
    reasons = [report.longrepr[2] for report in terminalreporter.stats.get("skipped", [])]
    for name, find in (PARTS | {"the sample data": samples.DATA.exists}).items():
        if not find():
            skipped = sum(reason.endswith(LACKING + name) for reason in reasons)
            terminalreporter.write_line(f"Skipped for lack of {name}: {skipped} tests (see docs/development.md)")


def need(name):
    if not PARTS[name]():
        pytest.skip(LACKING + name)


@pytest.fixture(scope="session", autouse=True)
def own_environment(tmp_path_factory):
    """No test reaches a real installation, or anything but loopback."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("CDI_")]:
            patch.delenv(name)
        patch.setenv("CDI_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("CDI_HARVEST_RETRY_WAIT", "0")
        patch.setenv("CDI_VOCAB_NERC_URL", nowhere := f"http://127.0.0.1:{postgresql.free_port()}")
        patch.setenv("CDI_VOCAB_CODE_LIST_URLS", nowhere)
        patch.setenv("no_proxy", "127.0.0.1")
        yield


@pytest.fixture(scope="session")
def data():
    if not samples.DATA.exists():
        pytest.skip(LACKING + "the sample data")
    return samples.DATA


@pytest.fixture(scope="session")
def cluster():
    need("PostgreSQL")
    with postgresql.cluster() as started:
        yield started


@pytest.fixture(params=["sqlite", "postgresql"])
def new_database(request, tmp_path_factory):
    if request.param == "postgresql":
        return request.getfixturevalue("cluster").new_database
    return lambda: f"sqlite:///{tmp_path_factory.mktemp('database') / 'cdi.sqlite'}"


@pytest.fixture
def bare(new_database, tmp_path):
    """An installation with nothing in it, on each database."""
    with Network.opened(new_database(), tmp_path) as network:
        yield network


@pytest.fixture
def network(bare):
    """An installation with vocabularies, and a provider whose CSW is `network.csw`."""
    bare.load_vocabularies()
    bare.register()
    return bare


@pytest.fixture
def real_csw(tmp_path):
    need("pycsw")
    with pycsw.served(tmp_path / "pycsw") as server:
        yield server
