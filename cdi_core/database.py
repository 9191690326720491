"""Opens the database, creating and migrating it when needed."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError, ProgrammingError

from cdi_core import dialects
from cdi_core.errors import CdiError, excerpt
from cdi_core.settings import Settings

# The newest migration. Knowing it here spares every command the import of Alembic.
REVISION = "0001"
MIGRATIONS = Path(__file__).parent / "migrations"


class Database:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._writer = engine.execution_options(**{dialects.WRITES: True})

    def read(self) -> AbstractContextManager[Connection]:
        return self.engine.connect()

    def write(self) -> AbstractContextManager[Connection]:
        """One transaction. Keep it short: on SQLite it holds up every other writer."""
        return self._writer.begin()


@contextmanager
def open_database(settings: Settings) -> Iterator[Database]:
    url = _url(settings)
    database = Database(dialects.make_engine(url))
    try:
        _migrate(database)
        yield database
    except DBAPIError as error:
        if _is_our_fault(error):
            raise
        where = url.set(query={}).render_as_string(hide_password=True)
        raise CdiError(
            f"The database {where} cannot be used: {excerpt(str(error.orig), 200)}. "
            "Check that it is running, writable and has room, and that CDI_HOME or CDI_DATABASE_URL is right."
        ) from error
    finally:
        database.engine.dispose()


def _is_our_fault(error: DBAPIError) -> bool:
    denied = getattr(error.orig, "sqlstate", None) == "42501"
    return isinstance(error, IntegrityError | ProgrammingError) and error.statement is not None and not denied


def _url(settings: Settings) -> URL:
    if settings.database_url is None:
        home = settings.home.expanduser()
        # Staged records are not public.
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        return URL.create("sqlite", database=str(home / "cdi.sqlite"))
    remedy = "Write it as postgresql://USER:PASSWORD@HOST/DATABASE or sqlite:///FILE."
    try:
        url = make_url(settings.database_url)
    except (ArgumentError, ValueError) as error:
        raise CdiError(f"CDI_DATABASE_URL is not a database address. {remedy}") from error
    is_file = url.drivername == "sqlite" and url.database not in {None, "", ":memory:"}
    if not is_file and url.get_backend_name() not in {"postgresql", "postgres"}:
        raise CdiError(f"CDI_DATABASE_URL names neither PostgreSQL nor a SQLite file. {remedy}")
    return url


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(text("SELECT version_num FROM alembic_version"))  # type: ignore[no-any-return]


def _migrate(database: Database) -> None:
    with database.read() as connection:
        if _revision(connection) == REVISION:
            return
    from alembic import command
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    dialects.prepare_storage(database.engine)
    with database.write() as connection:
        dialects.hold(connection, dialects.Lock.SCHEMA)
        if (found := _revision(connection)) and found not in known:
            raise CdiError(
                f"The database is from a newer release (its schema is {excerpt(found)}; this release knows "
                f"up to {REVISION}). Upgrade cdi-service; the database was not changed."
            )
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
