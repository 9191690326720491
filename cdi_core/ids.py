"""Record IDs as people type them: a LOCAL_CDI_ID, with `EDMO:` before it where it is ambiguous."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import batched

from cdi_core.errors import CdiError, excerpt
from cdi_core.record import URN_PREFIX

_WITH_EDMO = re.compile(r"([0-9]{1,9}):(.+)")


def spellings(typed: str) -> list[tuple[int | None, str]]:
    """The (EDMO code, LOCAL_CDI_ID) that an ID may mean, best first: an id can itself begin like `12:`."""
    bare = typed.encode(errors="replace").decode().strip().removeprefix(URN_PREFIX)
    match = _WITH_EDMO.fullmatch(bare)
    return [(int(match[1]), match[2]), (None, bare)] if match else [(None, bare)]


def resolve[T](
    ids: Sequence[str],
    look_up: Callable[[Sequence[str]], Iterable[tuple[int, str, T]]],
    holder: str,
    what: str,
    listing: str,
) -> dict[str, T]:
    """The one thing that each ID names. `look_up` gives (EDMO code, LOCAL_CDI_ID, thing) for some LOCAL_CDI_IDs."""
    known: dict[str, dict[int, T]] = defaultdict(dict)
    for some in batched({local for typed in ids for _, local in spellings(typed)}, 5000, strict=False):
        for code, local, thing in look_up(some):
            known[local][code] = thing
    found = {}
    for typed in ids:
        readings = ([(own, local) for own in known[local] if code in {None, own}] for code, local in spellings(typed))
        if not (matches := next(filter(None, readings), None)):
            raise CdiError(f"{holder} has no {what} '{excerpt(typed)}'. See `{listing}`.")
        if len(matches) > 1:
            choices = " or ".join(f"{code}:{local}" for code, local in sorted(matches))
            raise CdiError(f"{holder} has '{excerpt(typed)}' under several EDMO codes. Write {choices}.")
        found[typed] = known[matches[0][1]][matches[0][0]]
    return found
