"""Random sequences of everything that people do, against a model kept in plain dictionaries."""

from contextlib import suppress
from random import Random

import pytest
from sqlalchemy import select

from cdi_core import tables
from cdi_core.errors import CdiError
from tests.samples import BAD_CODE, record, xml

IDS = "abcd"


class Story:
    """The source always holds valid, changed or broken records; nobody uploads, so it alone is the truth."""

    def __init__(self, network, random):
        self.network, self.random = network, random
        self.source, self.published, self.withdrawn = {}, {}, set()
        self.open, self.staged, self.promoted = None, {}, []

    def edit(self):
        local_id, title = self.random.choice(IDS), self.random.choice(["One", "Two", "Three", None])
        self.source[local_id] = title
        stamp = f"{self.random.randint(2000, 2020)}-01-01"
        self.network.csw.put(record(local_id, metadata_date=stamp, **({"title": title} if title else BAD_CODE)))

    def harvest(self):
        if self.open:
            with pytest.raises(CdiError, match="open batch"):
                self.network.harvest()
            return
        batch = self.network.harvest(full=True)
        assert batch.counts.invalid == list(self.source.values()).count(None)
        if batch.status == "review":
            self.open, self.staged = batch, {key: title for key, title in self.source.items() if title}

    def release(self):
        if self.open:
            versions_before, batch = self.network.production(), self.network.release(self.open)
            self.promoted.append((batch, dict(self.published), versions_before, self.network.production()))
            self.open, self.published = None, self.network.titles()
            # A withdrawn record may come back only with what the source holds.
            assert all(
                self.published.get(key) == title for key, title in self.staged.items() if key not in self.withdrawn
            )
            assert all(
                title in {self.staged.get(key), self.promoted[-1][1].get(key)} for key, title in self.published.items()
            )
            self.withdrawn -= self.published.keys()

    def remove(self):
        if self.open:
            self.network.remove(self.open)
            self.open = None

    def roll_back(self):
        if self.promoted and not self.open:
            batch, before, versions_before, versions = self.promoted.pop()
            self.network.roll_back(batch)
            touched = {key for key in versions if versions[key] != versions_before.get(key)} & self.published.keys()
            kept = {key: title for key, title in self.published.items() if key not in touched}
            # A record that this batch found withdrawn returns to that state.
            self.published = kept | {key: before[key] for key in touched if key in before}
            self.withdrawn |= self.marked_withdrawn()

    def withdraw(self):
        if self.published:
            local_id = self.random.choice(sorted(self.published))
            self.network.withdraw(local_id)
            self.withdrawn.add(local_id)
            del self.published[local_id]

    def marked_withdrawn(self):
        with self.network.database.read() as connection:
            row = tables.record.c
            return set(connection.scalars(select(row.local_id).where(row.withdrawn_version.is_not(None))))

    def change_log(self):
        with self.network.database.read() as connection:
            last = dict(connection.execute(select(*tables.change.c["cdi_id", "version"]).order_by("id")).all())
        return {cdi_id: version for cdi_id, version in last.items() if version}


@pytest.mark.parametrize("seed", range(12))
def test_nothing_is_lost_whatever_happens(network, seed):
    story = Story(network, random := Random(seed))
    steps = [story.edit] * 4 + [story.harvest, story.release] * 3 + [story.remove, story.roll_back, story.withdraw]
    for _ in range(60):
        random.choice(steps)()
        assert network.titles() == story.published
        assert story.change_log() == {one.cdi_id: one.version for one in network.listings()}
    story.remove()
    # Seen once and then left unpublished, a record must come again with no revision date to help.
    if (seen := network.harvest(full=True)).status == "review":
        network.remove(seen)
    for local_id in story.marked_withdrawn():
        network.reinstate(local_id)
    if (last := network.harvest()).status == "review":
        network.release(last)
    valid = {key: title for key, title in story.source.items() if title}
    assert valid.items() <= network.titles().items()
    assert network.harvest(full=True).status == "empty"


@pytest.mark.parametrize("seed", range(3))
def test_the_last_valid_upload_wins(network, seed):
    random, expected = Random(seed), {}
    for _ in range(12):
        upload = {key: random.choice(["One", "Two", None]) for key in random.sample(IDS, 2)}
        batch = network.submit(
            *(xml(key, **({"title": title} if title else BAD_CODE)) for key, title in upload.items())
        )
        expected |= {key: title for key, title in upload.items() if title}
        if batch.status == "review" and random.random() < 0.4:
            network.release(batch)
    with suppress(CdiError):
        network.release(batch)
    assert network.titles() == expected
