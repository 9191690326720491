"""Data centres, their EDMO codes and their addresses."""

import re
from collections import defaultdict
from collections.abc import Collection
from difflib import get_close_matches
from urllib.parse import urlsplit

from msgspec import Struct
from sqlalchemy import Connection, delete, select, update

from cdi_core import audit, dialects, limits, tables
from cdi_core.database import Database
from cdi_core.errors import CdiError, excerpt
from cdi_core.settings import EMAIL

_NAME = re.compile(r"\w[\w .-]{0,63}(?<! )")


class Provider(Struct, frozen=True):
    id: int
    name: str
    edmo_codes: tuple[int, ...]
    csw_url: str | None
    emails: tuple[str, ...]


def all_providers(connection: Connection) -> list[Provider]:
    codes = defaultdict(list)
    for code, provider_id in connection.execute(select(tables.provider_edmo).order_by("edmo_code")):
        codes[provider_id].append(code)
    rows = connection.execute(select(tables.provider).order_by("folded_name"))
    return [Provider(row.id, row.name, tuple(codes[row.id]), row.csw_url, tuple(row.emails)) for row in rows]


def find(connection: Connection, name: str) -> Provider:
    """Letter case does not matter."""
    known = {provider.name.casefold(): provider for provider in all_providers(connection)}
    if found := known.get(name.casefold()):
        return found
    close = get_close_matches(name.casefold(), known, n=1)
    remedy = f"Did you mean {known[close[0]].name}?" if close else "See `cdi provider list`, or add it."
    raise CdiError(f"There is no provider '{excerpt(name)}'. {remedy}")


def csw_address(provider: Provider) -> str:
    if provider.csw_url is None:
        raise CdiError(f"{provider.name} has no CSW. Give it one with `cdi provider set {provider.name} --csw URL`.")
    return provider.csw_url


def credentials(connection: Connection, provider: Provider) -> tuple[str, str] | None:
    """Kept out of Provider, which is printed. They are given only for the address that they were set for."""
    own = (tables.provider.c.id == provider.id) & (tables.provider.c.csw_url == provider.csw_url)
    row = connection.execute(select(*tables.provider.c["csw_user", "csw_password"]).where(own)).first()
    return (row.csw_user, row.csw_password) if row and row.csw_user else None


def set_credentials(database: Database, name: str, user: str, password: str, *, actor: str) -> Provider:
    """An empty user removes them."""
    with database.write() as connection:
        csw_address(provider := locked(connection, name))
        values = {"csw_user": user or None, "csw_password": password if user else None}
        connection.execute(update(tables.provider).filter_by(id=provider.id).values(values))
        audit.note(connection, actor, "set credentials" if user else "remove credentials", provider_id=provider.id)
        return provider


def set_emails(database: Database, name: str, emails: Collection[str], *, actor: str) -> Provider:
    """Where mail about its batches goes."""
    if wrong := next((email for email in emails if not re.fullmatch(EMAIL, email)), None):
        raise CdiError(f"'{excerpt(wrong)}' is not a mail address. Write it like data@example.org.")
    with database.write() as connection:
        provider = locked(connection, name)
        connection.execute(update(tables.provider).filter_by(id=provider.id).values(emails=list(emails)))
        audit.note(connection, actor, "set mail addresses", ", ".join(emails), provider_id=provider.id)
        return find(connection, name)


def locked(connection: Connection, name: str) -> Provider:
    """The provider, which nobody else can change or open a batch for until the transaction ends."""
    own = select(tables.provider.c.id).where(tables.provider.c.folded_name == name.casefold())
    connection.execute(own.with_for_update(key_share=True))
    return find(connection, name)


def add(database: Database, name: str, edmo_codes: Collection[int], csw_url: str | None, *, actor: str) -> Provider:
    if not _NAME.fullmatch(name):
        raise CdiError(f"'{excerpt(name)}' cannot be a name. Use up to 64 letters, digits, spaces, dots and hyphens.")
    with database.write() as connection:
        row = {"name": name, "folded_name": name.casefold(), "csw_url": _checked_url(csw_url)}
        added = dialects.insert_new(connection, tables.provider).values(row).returning(tables.provider.c.id)
        if (provider_id := connection.scalar(added)) is None:
            raise CdiError(f"Provider {name} exists. Choose another name, or change it with `cdi provider set`.")
        _claim(connection, provider_id, edmo_codes)
        return _noted(connection, name, actor, "add provider")


def change(
    database: Database, name: str, edmo_codes: Collection[int] | None, csw_url: str | None, *, actor: str
) -> Provider:
    """None leaves a value as it is, and an empty address removes the CSW."""
    with database.write() as connection:
        dialects.hold(connection, dialects.Lock.PRODUCTION)
        provider = locked(connection, name)
        if csw_url is not None:
            values = {"csw_url": _checked_url(csw_url)}
            if urlsplit(values["csw_url"] or "")[:2] != urlsplit(provider.csw_url or "")[:2]:
                # Credentials never follow to another origin.
                values |= {"csw_user": None, "csw_password": None}
            connection.execute(update(tables.provider).filter_by(id=provider.id).values(values))
        if edmo_codes is not None:
            for code in set(provider.edmo_codes).difference(edmo_codes):
                _release(connection, provider, code)
            _claim(connection, provider.id, set(edmo_codes).difference(provider.edmo_codes))
        return _noted(connection, name, actor, "change provider")


def _noted(connection: Connection, name: str, actor: str, action: str) -> Provider:
    provider = find(connection, name)
    detail = f"EDMO {', '.join(map(str, provider.edmo_codes))}; CSW {provider.csw_url or 'none'}"
    audit.note(connection, actor, action, detail, provider_id=provider.id)
    return provider


def _claim(connection: Connection, provider_id: int, edmo_codes: Collection[int]) -> None:
    for code in sorted(set(edmo_codes)):
        if not 0 < code <= limits.EDMO_CODE:
            raise CdiError(f"{code} is not an EDMO code. Look the organisation up in the EDMO directory.")
        claim = dialects.insert_new(connection, tables.provider_edmo).values(edmo_code=code, provider_id=provider_id)
        if connection.scalar(claim.returning(tables.provider_edmo.c.edmo_code)) is None:
            holder = next(other.name for other in all_providers(connection) if code in other.edmo_codes)
            raise CdiError(f"EDMO code {code} belongs to {holder}, and a code has one provider. Check the code.")


def _release(connection: Connection, provider: Provider, code: int) -> None:
    if connection.scalar(select(tables.record.c.cdi_id).where(tables.record.c.edmo_code == code).limit(1)):
        raise CdiError(f"{provider.name} has records under EDMO code {code}. Keep that code in the list.")
    batch = tables.batch.c
    is_open = (batch.provider_id == provider.id) & batch.status.in_(tables.OPEN_STATUSES)
    if number := connection.scalar(select(batch.id).where(is_open)):
        raise CdiError(f"Batch {number} was checked against EDMO code {code}. Promote or remove it first.")
    connection.execute(delete(tables.provider_edmo).where(tables.provider_edmo.c.edmo_code == code))


def _checked_url(url: str | None) -> str | None:
    if not (url := (url or "").strip()):
        return None
    try:
        parts = urlsplit(url)
        usable = parts.scheme in {"http", "https"} and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        usable = False
    if not usable:
        raise CdiError("The CSW address is not a web address. Write it like https://example.org/csw.")
    if parts.username or parts.password:
        raise CdiError("The CSW address holds a user name or password, which logs would show. Leave them out.")
    return url
