"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

BIG_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
IS_OPEN = sa.text("status IN ('receiving', 'checking', 'decisions', 'review', 'approved')")


def upgrade() -> None:
    op.create_table(
        "change",
        sa.Column("id", BIG_ID, nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("cdi_id", sa.Integer(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=True),
        sa.Column("batch_id", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="change_pk"),
    )
    op.create_index("change_cdi_id_ix", "change", ["cdi_id"], unique=False)
    op.create_table(
        "decision",
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("twin_digest", sa.LargeBinary(), nullable=False),
        sa.Column("other_entry_id", BIG_ID, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("reasons", sa.JSON(), nullable=False),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("digest", "twin_digest", name="decision_pk"),
    )
    op.create_table(
        "dictionary",
        sa.Column("id", BIG_ID, nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="dictionary_pk"),
    )
    op.create_table(
        "job",
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("done_at", sa.DateTime(), nullable=True),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("title", name="job_pk"),
    )
    op.create_table(
        "provider",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folded_name", sa.Text(), nullable=False),
        sa.Column("csw_url", sa.Text(), nullable=True),
        sa.Column("emails", sa.JSON(), nullable=False),
        sa.Column("csw_user", sa.Text(), nullable=True),
        sa.Column("csw_password", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="provider_pk"),
        sa.UniqueConstraint("folded_name", name="provider_folded_name_uq"),
    )
    op.create_table(
        "term",
        sa.Column("list", sa.Text(), nullable=False),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("deprecated", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("list", "code", name="term_pk"),
    )
    op.create_table(
        "vocabulary",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("list", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=True),
        sa.Column("terms", sa.Integer(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("loaded_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="vocabulary_pk"),
    )
    op.create_table(
        "batch",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("provider_id", sa.Integer(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("address", sa.Text(), nullable=True),
        sa.Column("since", sa.Date(), nullable=True),
        sa.Column("moves_watermark", sa.Boolean(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("complete", sa.Boolean(), nullable=False),
        sa.Column("shortfall", sa.Text(), nullable=True),
        sa.Column("warned", sa.Integer(), nullable=False),
        sa.Column("notice", sa.Text(), nullable=True),
        sa.Column("waits_for", sa.Text(), nullable=True),
        sa.Column("counts", sa.JSON(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("checked_at", sa.DateTime(), nullable=True),
        sa.Column("changed_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["provider_id"], ["provider.id"], name="batch_provider_id_fk"),
        sa.PrimaryKeyConstraint("id", name="batch_pk"),
    )
    op.create_index("batch_provider_id_ix", "batch", ["provider_id"], unique=False)
    op.create_index(
        "one_open_batch", "batch", ["provider_id"], unique=True, sqlite_where=IS_OPEN, postgresql_where=IS_OPEN
    )
    op.create_table(
        "document",
        sa.Column("sha256", sa.LargeBinary(), nullable=False),
        sa.Column("dictionary_id", BIG_ID, nullable=False),
        sa.Column("xml", sa.LargeBinary(), nullable=False),
        sa.Column("fields", sa.LargeBinary(), nullable=True),
        sa.Column("repaired", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(["dictionary_id"], ["dictionary.id"], name="document_dictionary_id_fk"),
        sa.PrimaryKeyConstraint("sha256", name="document_pk"),
    )
    op.create_table(
        "ledger",
        sa.Column("provider_id", sa.Integer(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("identifier", sa.Text(), nullable=False),
        sa.Column("sha256", sa.LargeBinary(), nullable=True),
        sa.Column("stamp", sa.Text(), nullable=True),
        sa.Column("entry_id", BIG_ID, nullable=False),
        sa.ForeignKeyConstraint(["provider_id"], ["provider.id"], name="ledger_provider_id_fk"),
        sa.PrimaryKeyConstraint("provider_id", "source", "identifier", name="ledger_pk"),
    )
    op.create_table(
        "provider_edmo",
        sa.Column("edmo_code", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("provider_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["provider_id"], ["provider.id"], name="provider_edmo_provider_id_fk"),
        sa.PrimaryKeyConstraint("edmo_code", name="provider_edmo_pk"),
    )
    op.create_table(
        "audit",
        sa.Column("id", BIG_ID, nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("provider_id", sa.Integer(), nullable=True),
        sa.Column("batch_id", sa.Integer(), nullable=True),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["batch_id"], ["batch.id"], name="audit_batch_id_fk"),
        sa.ForeignKeyConstraint(["provider_id"], ["provider.id"], name="audit_provider_id_fk"),
        sa.PrimaryKeyConstraint("id", name="audit_pk"),
    )
    op.create_table(
        "entry",
        sa.Column("id", BIG_ID, nullable=False),
        sa.Column("batch_id", sa.Integer(), nullable=False),
        sa.Column("delivery", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("identifier", sa.Text(), nullable=True),
        sa.Column("stamp", sa.Text(), nullable=True),
        sa.Column("deletes", sa.Boolean(), nullable=False),
        sa.Column("edmo_code", sa.Integer(), nullable=True),
        sa.Column("local_id", sa.Text(), nullable=True),
        sa.Column("sha256", sa.LargeBinary(), nullable=True),
        sa.Column("valid", sa.Boolean(), nullable=False),
        sa.Column("same_as", BIG_ID, nullable=True),
        sa.Column("repeated", sa.Boolean(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=True),
        sa.Column("replaced", sa.Boolean(), nullable=False),
        sa.Column("seen_at", sa.DateTime(), nullable=False),
        sa.Column("hold", sa.Text(), nullable=True),
        sa.Column("cell", sa.BigInteger(), nullable=True),
        sa.Column("digest", sa.LargeBinary(), nullable=True),
        sa.Column("footprint", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(["batch_id"], ["batch.id"], name="entry_batch_id_fk"),
        sa.ForeignKeyConstraint(["sha256"], ["document.sha256"], name="entry_sha256_fk"),
        sa.PrimaryKeyConstraint("id", name="entry_pk"),
    )
    op.create_index("entry_batch_id_local_id_delivery_ix", "entry", ["batch_id", "local_id", "delivery"], unique=False)
    op.create_index(
        "entry_cell_ix",
        "entry",
        ["cell"],
        unique=False,
        sqlite_where=sa.text("cell IS NOT NULL"),
        postgresql_where=sa.text("cell IS NOT NULL"),
    )
    op.create_index(
        "entry_hold_ix",
        "entry",
        ["hold"],
        unique=False,
        sqlite_where=sa.text("hold IS NOT NULL"),
        postgresql_where=sa.text("hold IS NOT NULL"),
    )
    op.create_table(
        "notice",
        sa.Column("batch_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("sent_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["batch_id"], ["batch.id"], name="notice_batch_id_fk"),
        sa.PrimaryKeyConstraint("batch_id", "kind", name="notice_pk"),
    )
    op.create_table(
        "pair",
        sa.Column("batch_id", sa.Integer(), nullable=False),
        sa.Column("entry_id", BIG_ID, nullable=False),
        sa.Column("other_entry_id", BIG_ID, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("reasons", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["batch_id"], ["batch.id"], name="pair_batch_id_fk"),
        sa.PrimaryKeyConstraint("batch_id", "entry_id", "other_entry_id", name="pair_pk"),
    )
    op.create_table(
        "record",
        sa.Column("cdi_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("edmo_code", sa.Integer(), nullable=False),
        sa.Column("local_id", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=True),
        sa.Column("withdrawn_version", sa.Integer(), nullable=True),
        sa.Column("withdrawn_at", sa.DateTime(), nullable=True),
        sa.Column("last_version", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["edmo_code"], ["provider_edmo.edmo_code"], name="record_edmo_code_fk"),
        sa.PrimaryKeyConstraint("cdi_id", name="record_pk"),
        sa.UniqueConstraint("edmo_code", "local_id", name="record_edmo_code_local_id_uq"),
    )
    op.create_table(
        "finding",
        sa.Column("entry_id", BIG_ID, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("rule", sa.Text(), nullable=False),
        sa.Column("severity", sa.Text(), nullable=False),
        sa.Column("line", sa.Integer(), nullable=True),
        sa.Column("message", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["entry_id"], ["entry.id"], name="finding_entry_id_fk"),
        sa.PrimaryKeyConstraint("entry_id", "number", name="finding_pk"),
    )
    op.create_table(
        "version",
        sa.Column("cdi_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("batch_id", sa.Integer(), nullable=False),
        sa.Column("entry_id", BIG_ID, nullable=False),
        sa.Column("sha256", sa.LargeBinary(), nullable=True),
        sa.Column("earlier_version", sa.Integer(), nullable=True),
        sa.Column("earlier_withdrawn_version", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(["batch_id"], ["batch.id"], name="version_batch_id_fk"),
        sa.ForeignKeyConstraint(["cdi_id"], ["record.cdi_id"], name="version_cdi_id_fk"),
        sa.ForeignKeyConstraint(["sha256"], ["document.sha256"], name="version_sha256_fk"),
        sa.PrimaryKeyConstraint("cdi_id", "number", name="version_pk"),
    )
    op.create_index("version_batch_id_ix", "version", ["batch_id"], unique=False)
