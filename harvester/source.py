"""What staging asks of anything that supplies records."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from cdi_core.raw import RawRecord


class Source(ABC):
    """Trouble with the source never raises: it is noted, and what did arrive is kept."""

    def __init__(self) -> None:
        self.expected: int | None = None
        self._problems: list[str] = []

    @abstractmethod
    def records(self) -> Iterator[RawRecord]: ...

    def fall_short(self, problem: str) -> None:
        self._problems.append(problem)

    @property
    def shortfall(self) -> str | None:
        """Why `records` did not give everything, once it has ended; None if it did."""
        if len(self._problems) > 1:
            return f"{self._problems[0]} (And {len(self._problems) - 1} more.)"
        return self._problems[0] if self._problems else None
