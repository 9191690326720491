from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import inspect, text, update
from sqlalchemy.exc import IntegrityError

from cdi_core import tables
from cdi_core.database import MIGRATIONS, REVISION
from tests.network import run_cdi
from tests.samples import xml
from tests.servers.postgresql import free_port


def test_migrations_give_the_declared_tables(bare):
    with bare.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
        # Alembic does not compare an index's condition.
        (index,) = (one for one in inspect(connection).get_indexes("batch") if one["name"] == "one_open_batch")
    condition = str(index["dialect_options"][f"{connection.dialect.name}_where"])
    assert tuple(condition.split("'")[1::2]) == tables.OPEN_STATUSES


def test_the_known_revision_is_the_newest():
    assert ScriptDirectory(MIGRATIONS).get_heads() == [REVISION]


def test_the_database_itself_allows_one_open_batch_a_provider(network):
    network.remove(network.submit(xml()))
    network.submit(xml())
    with pytest.raises(IntegrityError), network.database.write() as connection:
        connection.execute(update(tables.batch).filter_by(id=1).values(status="approved"))


def test_a_database_from_a_newer_release_is_refused_and_left_alone(bare):
    with bare.database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    (line,) = bare.cdi("provider", "add", "x", "--edmo", 1, status=1).stderr.decode().splitlines()
    assert "newer release" in line
    assert "Upgrade" in line
    with bare.database.read() as connection:
        assert connection.scalar(text("SELECT count(*) FROM provider")) == 0


def test_several_first_uses_at_once_all_succeed(new_database):
    url = new_database()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: run_cdi("provider", "add", f"p{n}", "--edmo", n, CDI_DATABASE_URL=url), range(1, 5)))
    assert len(run_cdi("provider", "list", "--json", CDI_DATABASE_URL=url).stdout.splitlines()) == 4


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("CDI_DATABASE_URL", "postgresql://cdi:secret@127.0.0.1:{port}/cdi", "cannot be used"),
        ("CDI_DATABASE_URL", "sqlite:///{file}", "not a database"),
        ("CDI_DATABASE_URL", "mysql://cdi:secret@127.0.0.1/cdi", "neither PostgreSQL nor"),
        ("CDI_DATABASE_URL", "secret", "not a database address"),
        ("CDI_HOME", "{file}", "Check the path"),
        ("CDI_WORKERS", "many", "CDI_WORKERS is 'many'"),
    ],
)
def test_a_bad_setting_gets_one_line_without_the_password(tmp_path, name, value, cause):
    (file := tmp_path / "notes.txt").write_text("not a database\n" * 100)
    done = run_cdi("batch", "list", status=1, **{name: value.format(port=free_port(), file=file)})
    (line,) = done.stderr.decode().splitlines()
    assert cause in line
    assert "secret" not in line
