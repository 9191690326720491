"""Numbers, times and positions in a record's text. What cannot be read is reported, never guessed."""

import math
from typing import NamedTuple

from cdi_core.errors import excerpt
from cdi_core.geometry import Position
from cdi_core.times import IsoTime, earliest
from cdi_core.xml import Element, elements, text

_COORDINATES = elements("gml:posList | gml:pos")
_TEXT = text(".")


class Fault(NamedTuple):
    line: int | None
    message: str
    value: str


class Values:
    def __init__(self) -> None:
        self.faults: list[Fault] = []

    def fault(self, near: Element, message: str, value: str = "") -> None:
        """Notes a fault at the element in `near` that holds `value`, or else at `near`."""
        holders = (element for element in near.iter("*") if value and (element.text or "").strip() == value)
        self.faults.append(Fault(next(holders, near).sourceline, message, value))

    def number(self, written: str, what: str, near: Element) -> float | None:
        if not written:
            return None
        if numbers := _numbers([written]):
            return numbers[0]
        self.fault(near, f"The {what} '{excerpt(written)}' is not a number. Write it like 12.50.", written)
        return None

    def time(self, written: str, what: str, near: Element) -> IsoTime | None:
        if not written:
            return None
        try:
            earliest(written)
        except ValueError:
            remedy = "Write it like 2024-01-17 or 2024-01-17T21:54:00."
            self.fault(near, f"The {what} '{excerpt(written)}' is not a date or time. {remedy}", written)
            return None
        return written

    def positions(self, line: Element) -> tuple[Position, ...]:
        lists = _COORDINATES(line)
        numbers = _numbers(" ".join(map(_TEXT, lists)).split())
        if numbers and len(numbers) % 2 == 0 and all(e.get("srsDimension", "2") == "2" for e in lists):
            return tuple(zip(numbers[::2], numbers[1::2], strict=True))
        self.fault(
            lists[0] if lists else line,
            "The positions are not pairs of numbers. Give a gml:posList of longitude and latitude, "
            "separated by spaces, like 4.50 52.10 4.75 52.30.",
        )
        return ()


def _numbers(words: list[str]) -> list[float]:
    """All the words as finite numbers, or none."""
    try:
        numbers = list(map(float, words))
    except ValueError:
        return []
    return numbers if math.isfinite(sum(numbers)) else []
