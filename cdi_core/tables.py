"""Every table. A change here needs a migration."""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Date,
    DateTime,
    Dialect,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
)


class UtcTime(TypeDecorator[datetime]):
    """Stored without a zone, which SQLite lacks, and always UTC."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


# SQLite numbers rows by itself only for a key of type INTEGER, which is 64 bits there.
BigId = BigInteger().with_variant(Integer, "sqlite")

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pk",
        "fk": "%(table_name)s_%(column_0_N_name)s_fk",
        "uq": "%(table_name)s_%(column_0_N_name)s_uq",
        "ix": "%(table_name)s_%(column_0_N_name)s_ix",
    }
)

provider = Table(
    "provider",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("folded_name", Text, nullable=False, unique=True),
    Column("csw_url", Text),
    Column("emails", JSON, nullable=False, default=()),
    Column("csw_user", Text),
    Column("csw_password", Text),
)

provider_edmo = Table(
    "provider_edmo",
    metadata,
    Column("edmo_code", Integer, primary_key=True, autoincrement=False),
    Column("provider_id", ForeignKey("provider.id"), nullable=False),
)

# One row for each time that a list was loaded. The terms are those of its last row.
vocabulary = Table(
    "vocabulary",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("list", Text, nullable=False),
    Column("version", Text),
    Column("terms", Integer, nullable=False),
    Column("source", Text, nullable=False),
    Column("loaded_at", UtcTime, nullable=False),
)

term = Table(
    "term",
    metadata,
    Column("list", Text, primary_key=True),
    Column("code", Text, primary_key=True),
    Column("label", Text, nullable=False),
    Column("deprecated", Boolean, nullable=False),
)

dictionary = Table(
    "dictionary",
    metadata,
    Column("id", BigId, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

# Bytes as received and the fields read from them, compressed. Written once, however often they arrive.
document = Table(
    "document",
    metadata,
    Column("sha256", LargeBinary, primary_key=True),
    Column("dictionary_id", ForeignKey("dictionary.id"), nullable=False),
    Column("xml", LargeBinary, nullable=False),
    Column("fields", LargeBinary),
    Column("repaired", LargeBinary),  # the XML that is published, where that is not the one received
)

batch = Table(
    "batch",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("provider_id", ForeignKey("provider.id"), nullable=False, index=True),
    Column("source", Text, nullable=False),
    Column("address", Text),
    Column("since", Date),
    Column("moves_watermark", Boolean, nullable=False),
    Column("status", Text, nullable=False),
    Column("complete", Boolean, nullable=False),
    Column("shortfall", Text),  # why it is not complete
    Column("warned", Integer, nullable=False, default=0),  # new and updated records with a warning
    Column("notice", Text),
    Column("waits_for", Text),  # why it stays in checking
    Column("counts", JSON, nullable=False),
    Column("started_at", UtcTime, nullable=False),
    Column("checked_at", UtcTime),  # when it was first settled
    Column("changed_at", UtcTime, nullable=False),
)

OPEN_STATUSES = ("receiving", "checking", "decisions", "review", "approved")
Index(
    "one_open_batch",
    batch.c.provider_id,
    unique=True,
    sqlite_where=batch.c.status.in_(OPEN_STATUSES),
    postgresql_where=batch.c.status.in_(OPEN_STATUSES),
)

# One received file or CSW record in a batch.
entry = Table(
    "entry",
    metadata,
    Column("id", BigId, primary_key=True),
    Column("batch_id", ForeignKey("batch.id"), nullable=False),
    Column("delivery", Integer, nullable=False),  # 1, then one more for each corrected upload
    Column("position", Integer, nullable=False),  # within the delivery
    Column("name", Text, nullable=False),
    Column("identifier", Text),
    Column("stamp", Text),
    Column("deletes", Boolean, nullable=False, default=False),  # its record has gone from the source
    Column("edmo_code", Integer),
    Column("local_id", Text),
    Column("sha256", ForeignKey("document.sha256")),
    Column("valid", Boolean, nullable=False),
    Column("same_as", BigId),  # an earlier entry with this content, whose fate it shares
    Column("repeated", Boolean, nullable=False),  # a second copy of another entry
    Column("outcome", Text),  # null until its delivery is settled
    Column("replaced", Boolean, nullable=False),
    Column("seen_at", UtcTime, nullable=False),  # when this content first came
    Column("hold", Text),  # why a new or updated record does not go in
    # For the duplicate check; see staging.footprints.
    Column("cell", BigInteger),
    Column("digest", LargeBinary),
    Column("footprint", LargeBinary),
    Index(None, "batch_id", "local_id", "delivery"),
)
for _column in (entry.c.cell, entry.c.hold):
    Index(None, _column, sqlite_where=_column.is_not(None), postgresql_where=_column.is_not(None))

# A duplicate or doubtful update that waits for a decision.
pair = Table(
    "pair",
    metadata,
    Column("batch_id", ForeignKey("batch.id"), primary_key=True),
    Column("entry_id", BigId, primary_key=True),
    Column("other_entry_id", BigId, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("reasons", JSON, nullable=False),
)

# Keyed by what the two records say, so it outlives their batches and ends when either changes.
decision = Table(
    "decision",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    Column("twin_digest", LargeBinary, primary_key=True),
    Column("other_entry_id", BigId, nullable=False),
    Column("kind", Text, nullable=False),
    Column("reasons", JSON, nullable=False),
    Column("verdict", Text, nullable=False),
)

finding = Table(
    "finding",
    metadata,
    Column("entry_id", ForeignKey("entry.id"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("rule", Text, nullable=False),
    Column("severity", Text, nullable=False),
    Column("line", Integer),
    Column("message", Text, nullable=False),
)

# What a source last sent under an identifier, and the entry that tells what became of it.
ledger = Table(
    "ledger",
    metadata,
    Column("provider_id", ForeignKey("provider.id"), primary_key=True),
    Column("source", Text, primary_key=True),
    Column("identifier", Text, primary_key=True),
    Column("sha256", LargeBinary),  # null for a record too large to keep
    Column("stamp", Text),
    Column("entry_id", BigId, nullable=False),
)

# Production is the rows with a version. Rows are never deleted, so no cdi_id is used twice.
record = Table(
    "record",
    metadata,
    Column("cdi_id", Integer, primary_key=True, autoincrement=False),
    Column("edmo_code", ForeignKey("provider_edmo.edmo_code"), nullable=False),
    Column("local_id", Text, nullable=False),
    Column("version", Integer),
    Column("withdrawn_version", Integer),
    Column("withdrawn_at", UtcTime),  # the last time
    Column("last_version", Integer, nullable=False),
    UniqueConstraint("edmo_code", "local_id"),
)

version = Table(
    "version",
    metadata,
    Column("cdi_id", ForeignKey("record.cdi_id"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("batch_id", ForeignKey("batch.id"), nullable=False, index=True),
    Column("entry_id", BigId, nullable=False),
    Column("sha256", ForeignKey("document.sha256")),  # null where the batch deleted the record
    # The record's state before, for roll-back.
    Column("earlier_version", Integer),
    Column("earlier_withdrawn_version", Integer),
)

change = Table(
    "change",
    metadata,
    Column("id", BigId, primary_key=True),
    Column("at", UtcTime, nullable=False),
    Column("actor", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("cdi_id", Integer, nullable=False, index=True),
    Column("version", Integer),  # the published one afterwards; null if none
    Column("batch_id", Integer),
)

# The mail that has been sent about each batch.
notice = Table(
    "notice",
    metadata,
    Column("batch_id", ForeignKey("batch.id"), primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("sent_at", UtcTime, nullable=False),
)

job = Table(
    "job",
    metadata,
    Column("title", Text, primary_key=True),
    Column("done_at", UtcTime),
    Column("failures", Integer, nullable=False),
)

audit = Table(
    "audit",
    metadata,
    Column("id", BigId, primary_key=True),
    Column("at", UtcTime, nullable=False),
    Column("actor", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("provider_id", ForeignKey("provider.id")),
    Column("batch_id", ForeignKey("batch.id")),
    Column("detail", Text, nullable=False),
)
