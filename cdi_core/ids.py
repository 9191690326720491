"""Record IDs as people type them."""

import re

from cdi_core.record import URN_PREFIX

_WITH_EDMO = re.compile(r"([0-9]{1,9}):(.+)")


def spellings(typed: str) -> list[tuple[int | None, str]]:
    """The (EDMO code, LOCAL_CDI_ID) that an ID may mean, best first: an id can itself begin like `12:`."""
    bare = typed.encode(errors="replace").decode().strip().removeprefix(URN_PREFIX)
    match = _WITH_EDMO.fullmatch(bare)
    return [(int(match[1]), match[2]), (None, bare)] if match else [(None, bare)]
