import subprocess
import sys
import threading
import time
from functools import partial
from itertools import count
from random import Random

import psutil
import pytest
from sqlalchemy import func, select

from cdi_core import tables
from cdi_core.errors import CdiError
from cdi_core.record import URN_PREFIX
from tests.network import counts
from tests.samples import BAD_CODE, record, xml

# Runs `cdi promote`, and sends it SIGKILL just after its Nth statement that writes.
KILLED_PROMOTION = """
import os, signal, sys
from sqlalchemy import Engine, event
from cdi_service.cli import main

left = int(sys.argv.pop())

@event.listens_for(Engine, "after_cursor_execute")
def count(connection, cursor, statement, *_):
    global left
    left -= statement.startswith(("INSERT", "UPDATE"))
    if not left:
        os.kill(os.getpid(), signal.SIGKILL)

main()
"""


def test_a_promotion_killed_after_any_statement_leaves_all_or_nothing(network, monkeypatch):
    network.release(network.submit(xml("a")))
    network.approve(network.submit(xml("a", title="Two"), xml("b"), xml("c")))
    monkeypatch.setenv("CDI_DATABASE_URL", network.settings.database_url)
    kills = 0
    while status := subprocess.call([sys.executable, "-c", KILLED_PROMOTION, "promote", str(kills + 1)]):
        kills += 1
        assert (status, network.production(), network.batch(2).status) == (-9, {"a": 1}, "approved")
    assert kills >= 6
    assert (network.production(), network.batch(2).status) == ({"a": 2, "b": 1, "c": 1}, "promoted")
    with network.database.read() as connection:
        assert connection.scalar(select(func.count()).select_from(tables.change)) == 4


@pytest.fixture
def stalled(network, monkeypatch):
    """A `cdi harvest` with its workers running, held up in its last pages."""
    for number in range(800):
        network.csw.put_xml(f"{URN_PREFIX}r{number:03}", "2020", xml(f"r{number:03}"))
    waiting, go_on = threading.Event(), threading.Event()

    def stall(exchange, answer):
        time.sleep(2)
        waiting.set()
        go_on.wait(60)
        exchange.reply(answer)

    network.csw.when = lambda query: query.start > 700 and query.size > 1 and not waiting.is_set() and stall
    monkeypatch.setenv("CDI_WORKERS", "2")
    with network.start("harvest", "nordic") as process:
        assert waiting.wait(60)
        yield process, go_on
        go_on.set()


def test_a_killed_harvest_goes_on_where_it_was_and_leaves_no_worker(network, stalled):
    process, _ = stalled
    with pytest.raises(CdiError, match="Another harvest or upload for nordic is running"):
        network.harvest()
    workers = psutil.Process(process.pid).children()
    process.kill()
    process.wait()
    _, alive = psutil.wait_procs(workers, timeout=5)
    assert workers
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)
    held = network.batch(1).counts.received
    network.csw.requests.clear()
    batch = network.harvest()
    assert (batch.id, batch.complete, counts(batch), held >= 300) == (1, True, {"new": 800}, True)
    assert (
        sum(
            len(query.ids or [None] * query.size)
            for query in network.csw.requests
            if query.detail == "full" and not query.hits
        )
        == 800 - held
    )


def test_removing_a_batch_stops_its_harvest(network, stalled):
    process, go_on = stalled
    network.remove(network.batch(1))
    go_on.set()
    assert (process.wait(60), network.batch(1).status) == (1, "removed")


def test_a_batch_whose_checking_was_cut_off_can_be_checked_again(network, monkeypatch):
    network.csw.put(record())
    with monkeypatch.context() as patch:
        patch.setattr("staging.ledger.write", lambda *_: sys.exit())
        with pytest.raises(SystemExit):
            network.harvest()
    assert (network.batch(1).status, counts(network.harvest())) == ("checking", {"new": 1})


def _count_down(left, asked, query):
    if query.detail == "full" and not query.hits and next(left) <= 0:
        asked.set()


def test_twenty_kills_at_random_moments_end_in_the_same_batch_as_none(network):
    for number in range(3000):
        network.csw.put(record(f"r{number:04}", **(BAD_CODE if number % 50 == 0 else {})))
    network.csw.put_xml("nameless", "2020", xml().replace(b"urn:SDN:CDI:LOCAL:a<", b"<"))

    def contents(number):
        return sorted(network.json("batch", "records", number), key=str), sorted(
            network.errors(network.batch(number)), key=str
        )

    network.remove(network.harvest())
    random, progress = Random(4), set()
    for _ in range(20):
        # The kill comes a random while after a random request for records.
        asked, left = threading.Event(), count(random.randint(0, 12), -1)
        network.csw.when = partial(_count_down, left, asked)
        with network.start("harvest", "nordic") as process:
            while not asked.wait(0.01):
                assert process.poll() is None, "it ended before it was killed"
            time.sleep(random.uniform(0, 0.05))
            process.kill()
        progress.add(network.batch(2).counts.received)
    batch = network.harvest()
    assert (batch.id, batch.complete, len(progress) > 2) == (2, True, True)
    assert contents(2) == contents(1)
