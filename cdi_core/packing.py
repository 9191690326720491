"""Compresses documents. Neighbouring records are nearly alike, so one of them serves as the others' dictionary."""

import hashlib
from collections.abc import Sequence
from compression import zstd
from functools import lru_cache
from typing import NamedTuple

import msgspec

from cdi_core.record import Record

_DICTIONARY_BYTES = 200_000
_LEVEL = 3


class Packed(NamedTuple):
    """One document, with all that it takes to read it."""

    dictionary: bytes
    xml: bytes
    fields: bytes | None
    repaired: bytes | None

    def unpack_xml(self) -> bytes:
        return zstd.decompress(self.xml, _dictionary(self.dictionary))

    def unpack_published(self) -> bytes:
        return zstd.decompress(self.repaired or self.xml, _dictionary(self.dictionary))

    def unpack_record(self) -> Record | None:
        if self.fields is None:
            return None
        return msgspec.json.decode(zstd.decompress(self.fields, _dictionary(self.dictionary)), type=Record)


def sha256(xml: bytes) -> bytes:
    return hashlib.sha256(xml).digest()


def pack(documents: Sequence[tuple[bytes, Record | None, bytes | None]]) -> list[Packed]:
    """Packs XML, fields and repaired XML. All of the results share one dictionary."""
    if not documents:
        return []
    encoded = [(xml, msgspec.json.encode(record) if record else None, repaired) for xml, record, repaired in documents]
    # The middle size among real records is a typical one: no stray file, and no long track.
    candidates = sorted([one for one in encoded if one[1]] or encoded, key=lambda one: len(one[0]))
    model_xml, model_fields, _ = candidates[len(candidates) // 2]
    # The padding keeps the content above zstd's minimum, and from starting like a trained dictionary.
    dictionary = zstd.compress(bytes(8) + (model_xml + (model_fields or b""))[:_DICTIONARY_BYTES], _LEVEL)
    options = {
        zstd.CompressionParameter.compression_level: _LEVEL,
        zstd.CompressionParameter.checksum_flag: 1,
    }
    compressor = zstd.ZstdCompressor(options=options, zstd_dict=_dictionary(dictionary).as_digested_dict)  # type: ignore[arg-type]

    def frame(content: bytes) -> bytes:
        return compressor.compress(content, compressor.FLUSH_FRAME)

    return [Packed(dictionary, frame(xml), *(frame(part) if part else None for part in rest)) for xml, *rest in encoded]


@lru_cache(maxsize=16)
def _dictionary(compressed: bytes) -> zstd.ZstdDict:
    return zstd.ZstdDict(zstd.decompress(compressed), is_raw=True)
