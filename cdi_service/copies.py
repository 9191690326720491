"""Writes records into a folder under their own names, and never over an original."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from cdi_core.errors import CdiError
from cdi_core.raw import RawRecord


class Copies:
    def __init__(self, originals: Sequence[Path], out: Path) -> None:
        self._out, self._real_out = out, out.resolve()
        self._originals = {path.resolve() for path in originals}
        self._taken: dict[str, str] = {}
        for path in originals:
            if self._real_out == (path if path.is_dir() else path.parent).resolve() and path.suffix.lower() != ".zip":
                raise CdiError(
                    f"{out} holds the originals, which are never overwritten. Name another folder for --out."
                )

    def write(self, raw: RawRecord) -> tuple[Path | None, str | None]:
        """Where the copy went, or why there is none."""
        if raw.unreadable:
            return None, raw.unreadable
        target = self._out.joinpath(*PurePosixPath(raw.path).parts)
        # Some file systems ignore letter case.
        if (rival := self._taken.setdefault(raw.path.casefold(), raw.name)) != raw.name:
            return None, f"Its copy would overwrite that of {rival}. Repair the two into different folders."
        if self._is_original(target.parent.resolve() / target.name):
            return None, f"Its copy would be {target}, among the originals. Name another folder for --out."
        target.parent.mkdir(parents=True, exist_ok=True)
        # Renaming into place leaves no half file, and does not write through a link to an original.
        (partial := target.with_name(f".{target.name}.part")).write_bytes(raw.xml)
        partial.replace(target)
        return target, None

    def _is_original(self, target: Path) -> bool:
        nearest = next((path for path in (target, *target.parents) if path in {self._real_out, *self._originals}), None)
        return nearest != self._real_out
