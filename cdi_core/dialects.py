"""All that differs between SQLite and PostgreSQL."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from typing import Any

from sqlalchemy import (
    URL,
    BigInteger,
    Column,
    ColumnElement,
    Connection,
    Engine,
    Insert,
    Table,
    any_,
    cast,
    create_engine,
    event,
    func,
    literal,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite

WRITES = "cdi_writes"


class Lock(IntEnum):
    """PostgreSQL advisory locks share one number space with other programs, hence the odd values."""

    SCHEMA = 0x43444901
    PRODUCTION = 0x43444902
    VOCABULARIES = 0x43444903
    INTAKE = 0x43444904
    WORKER = 0x43444905
    MAIL = 0x43444906
    JOB = 0x43444907


def make_engine(url: URL) -> Engine:
    if url.get_backend_name() != "sqlite":
        arguments = {"connect_timeout": 10, "prepare_threshold": None}
        engine = create_engine(
            url.set(drivername="postgresql+psycopg"), connect_args=arguments, pool_pre_ping=True, max_overflow=-1
        )
        event.listen(engine, "connect", _tune_postgresql)
        return engine
    engine = create_engine(url, connect_args={"timeout": 120, "isolation_level": None})
    event.listen(engine, "connect", _tune_sqlite)
    event.listen(engine, "begin", _begin_sqlite)
    return engine


def _tune_postgresql(connection: Any, _: object) -> None:
    # Plans made while a table was small, those of foreign keys too, must not be kept. JIT only costs here.
    connection.execute("SET plan_cache_mode = force_custom_plan; SET jit = off")
    connection.commit()


def _tune_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.executescript("PRAGMA foreign_keys = ON; PRAGMA cache_size = -16000")


def _begin_sqlite(connection: Connection) -> None:
    # A read that turns into a write fails at once, whatever the timeout, so writers lock first.
    connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get(WRITES) else "BEGIN")


def prepare_storage(engine: Engine) -> None:
    """Settings that the database file keeps, made before its first table."""
    if engine.name != "sqlite":
        return
    from filelock import FileLock

    # Switching to WAL does not wait for other connections; it fails.
    with FileLock(f"{engine.url.database}.lock"), engine.connect() as connection:
        connection.connection.cursor().execute("PRAGMA journal_mode = WAL").fetchall()


def jobs_url(engine: Engine) -> str:
    """Where DBOS keeps its tables: a schema of its own, or a file of its own, so that its polling locks nobody out."""
    url = (
        engine.url.set(database=f"{engine.url.database}.jobs")
        if engine.name == "sqlite"
        else engine.url.set(drivername="postgresql")
    )
    return url.render_as_string(hide_password=False)


def insert_new(connection: Connection, table: Table) -> Insert:
    """An insert that passes over rows whose key is taken."""
    return _insert(connection, table).on_conflict_do_nothing()


def upsert_from(connection: Connection, table: Table, rows: Any) -> None:
    """Inserts or overwrites the rows of a SELECT, which must have a WHERE for SQLite to parse it."""
    statement = _insert(connection, table).from_select(table.c.keys(), rows)
    values = {column.name: statement.excluded[column.name] for column in table.c if not column.primary_key}
    connection.execute(statement.on_conflict_do_update(index_elements=table.primary_key, set_=values))


def _insert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def among(connection: Connection, column: Column[int], values: Sequence[int]) -> ColumnElement[bool]:
    """IN, for thousands of numbers. PostgreSQL takes them far quicker as one array."""
    if connection.dialect.name == "sqlite":
        return column.in_(values)
    return column == any_(cast(literal(f"{{{','.join(map(str, values))}}}"), postgresql.ARRAY(BigInteger)))


def hold(connection: Connection, lock: Lock) -> None:
    """Waits for a lock and keeps it until the transaction ends. A SQLite writer is alone already."""
    if connection.dialect.name != "sqlite":
        connection.execute(select(func.pg_advisory_xact_lock(int(lock), 0)))


def reuse_plans(connection: Connection) -> None:
    """For the rest of a bulk transaction. Planning each row's foreign-key checks anew takes longer than the rows."""
    if connection.dialect.name != "sqlite":
        connection.exec_driver_sql("DISCARD PLANS; SET LOCAL plan_cache_mode = auto")


def refresh_statistics(engine: Engine, *tables: Table) -> None:
    """After a bulk load, PostgreSQL would plan for the tables as they were before it."""
    if engine.name != "sqlite":
        with engine.begin() as connection:
            connection.exec_driver_sql(f"ANALYZE (SKIP_LOCKED) {', '.join(table.name for table in tables)}")


@contextmanager
def try_lock(engine: Engine, lock: Lock, number: int) -> Iterator[bool]:
    """Tries for a lock that outlasts transactions and ends with its process, however that dies."""
    if engine.name == "sqlite":
        from filelock import FileLock, Timeout

        file = FileLock(f"{engine.url.database}.{lock.name.lower()}-{number}.lock")
        try:
            held = file.acquire(blocking=False)
        except Timeout:
            yield False
            return
        with held:
            yield True
        return
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        try:
            yield bool(connection.scalar(select(func.pg_try_advisory_lock(int(lock), number))))
        finally:
            if not connection.invalidated:
                connection.execute(select(func.pg_advisory_unlock_all()))
