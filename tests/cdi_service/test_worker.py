import signal
import threading
import time
from datetime import timedelta
from email import message_from_bytes, policy
from zoneinfo import ZoneInfo

import pytest
from aiosmtpd.controller import Controller

from cdi_core import providers
from cdi_core.times import now
from cdi_service.jobs import schedule
from cdi_service.jobs.worker import running
from staging import batches, notices
from tests.samples import record, xml
from tests.servers.faulty_csw import FaultyCsw, replying
from tests.servers.postgresql import free_port


class Inbox:
    def __init__(self):
        self.messages, self.port = [], free_port()
        self.settings = {"smtp_url": f"smtp://127.0.0.1:{self.port}", "mail_operator": "operator@example.org"}

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address.startswith("gone"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    def taken(self):
        taken, self.messages = [(str(one["To"]), str(one["Subject"])) for one in self.messages], []
        return taken


@pytest.fixture
def inbox(network):
    network.cdi("provider", "set", "nordic", "--email", "data@example.org")
    server = Controller(box := Inbox(), "127.0.0.1", box.port, server_hostname="localhost")
    server.start()
    yield box
    server.stop()


def changed(network, **values):
    return network.settings.model_copy(update=values)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def statuses(network):
    with network.database.read() as connection:
        return [(batch.provider, batch.status) for batch in batches.listed(connection)]


def work_off(worker, time):
    while handles := worker.start_due(time):
        for handle in handles:
            handle.get_result(polling_interval_sec=0.1)


def test_a_job_that_fails_is_tried_again_and_then_reported(network, inbox):
    others = dict.fromkeys(["schedule_harvest", "schedule_promote", "schedule_mail"], "off")
    start = (now() + timedelta(days=1)).replace(hour=1)
    with running(
        network.database, changed(network, **inbox.settings, **others, schedule_vocab_sync="0 0 * * *")
    ) as worker:
        for tries in range(6):
            work_off(worker, start + timedelta(minutes=10 * tries))
            assert inbox.taken() == [("operator@example.org", "The job 'vocab_sync' failed")] * (tries == 3)


def test_a_refused_address_is_reported_to_the_operator_once(network, inbox):
    network.cdi("provider", "set", "nordic", "--email", "gone@example.org")
    network.submit(xml())
    for _ in range(2):
        notices.send_due(network.database, changed(network, **inbox.settings), now())
    assert inbox.taken() == [("operator@example.org", "Not delivered: Batch 1 of nordic waits for you")]


def test_a_week_passes_with_no_command_typed(network, inbox):
    network.csw.put(record("a"))
    crons = {"schedule_harvest": "0 9 * * 1", "schedule_mail": "0 12 * * *", "schedule_vocab_sync": "off"}
    settings = changed(network, **inbox.settings, **crons)
    monday = (now() + timedelta(days=7 - now().weekday())).replace(hour=0, minute=0)

    def at(worker, days, hours):
        work_off(worker, monday + timedelta(days=days, hours=hours))

    with running(network.database, changed(network, **crons)) as worker:
        at(worker, 0, 9)
    assert statuses(network) == [("nordic", "review")]
    with running(network.database, settings) as worker:
        at(worker, 0, 12)
        assert inbox.taken() == [("data@example.org", "Batch 1 of nordic waits for you")]
        network.approve(network.batch(1))
        at(worker, 0, 23)
        assert network.production() == {}
        at(worker, 1, 2)
        assert network.production() == {"a": 1}
        at(worker, 1, 12)
        assert inbox.taken() == [("data@example.org", "Batch 1 of nordic is promoted")]
        network.csw.put(record("b"))
        # Three weeks of missed harvests become one. The one after it finds the batch still open.
        at(worker, 23, 0)
        at(worker, 28, 10)
    assert statuses(network) == [("nordic", "promoted"), ("nordic", "review")]
    (passed_over,) = (event for event in network.json("audit") if event["action"] == "pass over harvest")
    assert "open batch 2" in passed_over["detail"]


def test_the_worker_command_survives_a_kill_and_a_slow_provider_delays_nobody(network, monkeypatch):
    monkeypatch.setenv("CDI_SCHEDULE_VOCAB_SYNC", "off")
    monkeypatch.setenv("CDI_SCHEDULE_PROMOTE", "off")
    network.csw.put(record("a"))
    slow, go_on = FaultyCsw(), threading.Event()
    slow.when = lambda _: lambda exchange, answer: (go_on.wait(100), exchange.reply(answer))
    with slow.served() as url:
        providers.add(network.database, "a-slow-one", [7], url, actor="tester")
        with network.start("worker") as process:
            try:
                wait_for(lambda: sorted(statuses(network)) == [("a-slow-one", "receiving"), ("nordic", "review")])
            finally:
                process.kill()
        go_on.set()
        with network.start("worker") as process:
            try:
                wait_for(lambda: sorted(statuses(network)) == [("a-slow-one", "empty"), ("nordic", "review")])
            finally:
                process.send_signal(signal.SIGTERM)
    assert process.returncode == 0


def test_harvests_are_spread_over_the_week_and_times_are_local(network):
    for number in range(1, 60):
        network.register(f"centre{number}", [number])
    with network.database.read() as connection:
        jobs = schedule.jobs(connection, changed(network, time_zone=ZoneInfo("Pacific/Auckland")), now())
    assert {job.next_due.weekday() for job in jobs if job.provider} == set(range(7))
    assert all(job.last_due <= now() < job.next_due for job in jobs if job.provider)
    (promotion,) = (job for job in jobs if job.kind == "promote")
    assert (promotion.next_due.hour, str(promotion.next_due.tzinfo)) in {
        (2, "Pacific/Auckland"),
        (3, "Pacific/Auckland"),
    }


@pytest.mark.parametrize(
    "setting",
    [
        {"CDI_SCHEDULE_PROMOTE": "nightly"},
        {"CDI_SCHEDULE_HARVEST": "0 0 2 * * *"},
        {"CDI_TIME_ZONE": "Mars"},
        {"CDI_SMTP_URL": "me:secret@host"},
    ],
    ids=str,
)
def test_a_bad_setting_is_named(network, setting):
    (line,) = network.cdi("schedule", status=1, **setting).stderr.decode().splitlines()
    assert (next(iter(setting)) in line, "secret" in line) == (True, False)


def test_reminders_go_to_the_operator_in_the_end(network, inbox):
    network.submit(xml())
    for days in (0, 1, 8, 9, 15, 22):
        notices.send_due(network.database, changed(network, **inbox.settings), now() + timedelta(days=days))
    reminder = "Batch 1 of nordic has been open for {} days, and holds up the next harvest"
    assert inbox.taken() == [
        ("data@example.org", "Batch 1 of nordic waits for you"),
        ("data@example.org", reminder.format(8)),
        ("data@example.org", reminder.format(15)),
        ("data@example.org, operator@example.org", reminder.format(22)),
    ]


def test_a_failed_harvest_is_mailed_as_failed_once_the_mail_server_is_back(network, inbox):
    network.csw.when = lambda _: replying(b"<html/>")
    network.harvest()
    down = changed(network, smtp_url=f"smtp://127.0.0.1:{free_port()}")
    assert "cannot be sent" in notices.send_due(network.database, down, now())[0]
    notices.send_due(network.database, changed(network, **inbox.settings), now())
    assert "an HTML page" in inbox.messages[0].get_content()
    assert inbox.taken() == [("data@example.org, operator@example.org", "Batch 1 of nordic failed")]


def test_a_password_is_not_sent_to_a_server_without_tls(network, inbox):
    network.submit(xml())
    settings = changed(network, smtp_url=f"smtp://me:secret@127.0.0.1:{inbox.port}")
    (line,) = notices.send_due(network.database, settings, now())
    assert ("STARTTLS" in line, "secret" in line, inbox.messages) == (True, False, [])
