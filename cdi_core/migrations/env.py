"""Alembic's entry point. It runs inside the transaction that cdi_core.database opens."""

from alembic import context

from cdi_core.tables import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata, transactional_ddl=True)
context.run_migrations()
