"""A record as a source gave it, before any check."""

from typing import Self

from msgspec import Struct

from cdi_core import limits

TOO_LARGE = (
    f"The record is over {limits.RECORD_BYTES // limits.MB} MB. "
    "Thin its track to about 1,000 positions, or split it into several records."
)


class RawRecord(Struct, frozen=True):
    name: str  # a file's path, or a CSW record's identifier
    xml: bytes = b""
    identifier: str | None = None  # by which its CSW can be asked for it again
    stamp: str | None = None  # its dateStamp, which a sweep compares
    path: str = ""  # where a copy goes: the place inside the named folder or zip
    unreadable: str | None = None  # why there are no bytes: cause and remedy
    gap: bool = False  # it stands for a zip or folder that may hide any number of records
    unwrapped: bool = False  # cut out of a saved CSW answer

    @classmethod
    def of(cls, name: str, xml: bytes, identifier: str | None = None) -> Self:
        if len(xml) > limits.RECORD_BYTES:
            return cls(name, identifier=identifier, unreadable=TOO_LARGE)
        return cls(name, xml, identifier)
