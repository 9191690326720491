"""A record as a source gave it, before any check."""

from msgspec import Struct


class RawRecord(Struct, frozen=True):
    name: str  # a file's path, or a CSW record's identifier
    xml: bytes = b""
    identifier: str | None = None  # by which its CSW can be asked for it again
    unreadable: str | None = None  # why there are no bytes: cause and remedy
    unwrapped: bool = False  # cut out of a saved CSW response
