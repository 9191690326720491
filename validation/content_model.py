"""Which children the schema gives an element, and in what order. The build hook works this out."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec

SCHEMAS = Path(__file__).parent / "schemas"


class Slot(NamedTuple):
    place: int
    least: int
    most: int | None


@cache
def _models() -> dict[str, list[tuple[str, int, int | None]]]:
    content = (SCHEMAS / "third_party/content_models.json").read_bytes()
    return msgspec.json.decode(content, type=dict[str, list[tuple[str, int, int | None]]])


def global_elements() -> list[str]:
    return list(_models())


def is_global(tag: object) -> bool:
    """Whether the element can be validated by itself."""
    return tag in _models()


def slots(tag: object) -> dict[str, Slot]:
    """By child tag. Empty where the content is not a plain sequence."""
    return _slots(str(tag)) if is_global(tag) else {}


@cache
def _slots(tag: str) -> dict[str, Slot]:
    return {child: Slot(place, least, most) for place, (child, least, most) in enumerate(_models()[tag])}
