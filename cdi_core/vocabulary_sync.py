"""Fetches the vocabularies from the NERC server and SeaDataNet's code-list files."""

from typing import NamedTuple

import httpx

from cdi_core import limits, transfer, vocabularies
from cdi_core.database import Database
from cdi_core.errors import CdiError, excerpt
from cdi_core.settings import Settings
from cdi_core.vocabularies import LoadedList
from cdi_core.vocabulary_formats import CodeList, read_lists

NERC_LISTS = ("P02", "L05", "L06", "L08", "L24", "C32", "L10", "L11", "L22", "L23", "P06")
_SECONDS = 300


class Synced(NamedTuple):
    loaded: list[LoadedList]
    problems: list[str]


class _UnreachableError(CdiError):
    pass


def sync(database: Database, settings: Settings, *, only_absent: bool = False, actor: str) -> Synced:
    """A list whose download fails stays as it was, and the others go on."""
    with database.read() as connection:
        sizes = {loaded.list: loaded.terms for loaded in vocabularies.loaded_lists(connection)}
    left_alone = sizes.keys() if only_absent else set()
    nerc = (
        f"{settings.vocab_nerc_url.rstrip('/')}/collection/{{}}/current/?_profile=nvs&_mediatype=application/ld%2Bjson"
    )
    addresses = {nerc.format(name): name for name in NERC_LISTS if name not in left_alone}
    lists: dict[str, tuple[CodeList, str]] = {}
    problems, unreachable = [], set()
    with transfer.client(_SECONDS, follow_redirects=True) as http:
        for address, wanted in (addresses | dict.fromkeys(settings.vocab_code_list_urls)).items():
            if (host := address.partition("://")[2].partition("/")[0]) in unreachable:
                continue
            try:
                found = _fetch(http, address, wanted)
            except CdiError as error:
                problems.append(str(error))
                unreachable |= {host} if isinstance(error, _UnreachableError) else set()
                continue
            for name, one in found.items():
                # The NERC server's own copy comes first: only it marks deprecated terms.
                if name in left_alone or name in lists or (not wanted and name in NERC_LISTS and name in sizes):
                    continue
                if shrunk := vocabularies.shrinkage(name, one, address.partition("?")[0], sizes):
                    problems.append(f"{shrunk}, which stays. If the new one is right, use `cdi vocab load --force`.")
                else:
                    lists[name] = one, address.partition("?")[0]
    return Synced(vocabularies.store(database, lists, actor=actor), problems)


def _fetch(http: httpx.Client, address: str, wanted: str | None) -> dict[str, CodeList]:
    shown, later = address.partition("?")[0], "Try again later, or use `cdi vocab load`."
    try:
        response, body = transfer.exchange(http, http.build_request("GET", address), limits.VOCABULARY_BYTES)
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        raise _UnreachableError(f"{shown} cannot be reached ({excerpt(str(error))}). {later}") from error
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError, transfer.TooLargeError) as error:
        raise CdiError(
            f"{shown} could not be downloaded ({excerpt(str(error)) or 'it is too large'}). {later}"
        ) from error
    if not response.is_success:
        raise CdiError(f"{shown} answered HTTP {response.status_code}. {later}")
    found = read_lists(body, shown)
    if wanted and wanted not in found:
        raise CdiError(f"{shown} does not hold {wanted}. Check CDI_VOCAB_NERC_URL.")
    return {wanted: found[wanted]} if wanted else found
