"""What staging asks of anything that supplies records."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from cdi_core.raw import RawRecord

_TOLD = 5


class Source(ABC):
    """Trouble with the source never raises: it is noted, and what did arrive is kept."""

    def __init__(self) -> None:
        self.expected: int | None = None
        self.notices: list[str] = []
        self.gone: set[str] = set()  # identifiers that it surely holds no longer
        self._problems: list[str] = []

    @abstractmethod
    def records(self) -> Iterator[RawRecord]: ...

    def fall_short(self, problem: str) -> None:
        if problem not in self._problems[:_TOLD]:
            self._problems.append(problem)

    @property
    def shortfall(self) -> str | None:
        """Why `records` did not give everything, once it has ended; None if it did."""
        if len(self._problems) > _TOLD:
            return f"{' '.join(self._problems[:_TOLD])} (And {len(self._problems) - _TOLD:,} more.)"
        return " ".join(self._problems) or None
