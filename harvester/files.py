"""Records from files, folders and zips. Nothing is ever unpacked to disk."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from msgspec.structs import replace

from cdi_core import limits
from cdi_core.raw import TOO_LARGE, RawRecord
from cdi_core.xml import NotXmlError
from harvester import protocol
from harvester.answer import Answer
from harvester.source import Source

_ZIP_AGAIN = "Zip the XML files again, with ordinary compression and no password."
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)


class Files(Source):
    """Named files are read whatever their ending. In folders and zips, only *.xml and *.zip are."""

    def __init__(self, paths: Sequence[Path], but_not: Path | None = None) -> None:
        super().__init__()
        self._paths, self._left_out = paths, {but_not.resolve()} if but_not else set()
        self.passed_over: list[str] = []

    def records(self) -> Iterator[RawRecord]:
        for path in dict.fromkeys(self._paths):
            found = False
            for raw in self._folder(path, set(self._left_out)) if path.is_dir() else self._file(path):
                found = True
                yield replace(raw, path=_place(raw.name, path))
            if not found:
                yield self._refuse(str(path), "It holds no *.xml file. Name the folder or zip with the records.")

    def _refuse(self, name: str, problem: str) -> RawRecord:
        """For trouble that may hide any number of records."""
        self.fall_short(f"{_as_text(name)}: {problem}")
        return RawRecord(_as_text(name), unreadable=problem, gap=True)

    def _wanted(self, name: str) -> bool:
        parts = PureWindowsPath(name).parts
        # macOS puts a shadow ._NAME beside each file.
        if not parts or parts[-1].startswith("._") or parts[-1] == ".DS_Store" or "__MACOSX" in parts:
            return False
        if not (wanted := name.lower().endswith((".xml", ".zip"))):
            self.passed_over.append(_as_text(name))
        return wanted

    def _folder(self, folder: Path, visited: set[Path]) -> Iterator[RawRecord]:
        try:
            # Links may lead in a circle.
            if (real := folder.resolve()) in visited:
                return
            visited.add(real)
            names = sorted(path.name for path in folder.iterdir())
        except OSError as error:
            yield self._refuse(str(folder), f"It cannot be listed ({error.strerror}). Check its permissions.")
            return
        for name in names:
            if (path := folder / name).is_dir():
                if not name.startswith("."):
                    yield from self._folder(path, visited)
            elif self._wanted(str(path)):
                odd = "It is not an ordinary file, or is a broken link. Replace or delete it."
                yield from self._file(path) if path.is_file() else [self._refuse(str(path), odd)]

    def _file(self, path: Path) -> Iterator[RawRecord]:
        try:
            with path.open("rb") as file:
                if path.suffix.lower() == ".zip" or file.peek(4).startswith(b"PK\x03\x04"):
                    yield from self._zip(str(path), file)
                else:
                    yield from self._records_in(_as_text(str(path)), _bounded(file))
        except OSError as error:
            yield self._refuse(str(path), f"It cannot be read ({error.strerror}). Check the path and permissions.")

    def _zip(self, name: str, file: IO[bytes]) -> Iterator[RawRecord]:
        try:
            archive = zipfile.ZipFile(file)
        except _ZIP_ERRORS:
            yield self._refuse(name, f"It is not a zip file, or was cut short. {_ZIP_AGAIN}")
            return
        if problem := _unsafe(archive.infolist(), file.seek(0, 2)):
            yield self._refuse(name, problem)
            return
        for member in archive.infolist():
            if not member.is_dir() and self._wanted(inner := f"{name}/{member.filename}"):
                yield from self._member(_as_text(inner), archive, member)

    def _member(self, name: str, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[RawRecord]:
        if name.lower().endswith(".zip"):
            yield self._refuse(name, "A zip inside a zip is not opened. Unpack the outer one first.")
        elif member.file_size > limits.RECORD_BYTES:
            yield RawRecord(name, unreadable=TOO_LARGE)
        else:
            try:
                with archive.open(member) as file:
                    content = _bounded(file)
            except _ZIP_ERRORS:
                yield self._refuse(name, f"It is damaged or needs a password. {_ZIP_AGAIN}")
            else:
                yield from self._records_in(name, content)

    def _records_in(self, name: str, content: bytes) -> Iterator[RawRecord]:
        if not protocol.is_answer(content):
            yield RawRecord.of(name, content)
            return
        if len(content) > limits.RECORD_BYTES:
            limit = f"{limits.RECORD_BYTES // limits.MB} MB"
            yield self._refuse(name, f"It is a saved CSW answer of over {limit}. Save smaller pages, or harvest.")
            return
        try:
            records = protocol.read_page(Answer.parsed(content)).records
        except NotXmlError:
            yield RawRecord(name, content)
            return
        if not records:
            yield RawRecord(name, unreadable="This is a CSW envelope with no record in it. Save the record itself.")
        for number, raw in enumerate(records, 1):
            yield replace(raw, name=f"{name}#{number}" if len(records) > 1 else name, identifier=None, unwrapped=True)


def _place(name: str, named: Path) -> str:
    """A record's path below the folder or zip that was named. Each of an envelope's records gets a file name."""
    own = PurePosixPath(name.replace("\\", "/"))
    parts = own.parts[len(PurePosixPath(_as_text(str(named)).replace("\\", "/")).parts) :] or own.parts[-1:]
    return re.sub(r"(\.\w+)?#(\d+)$", r"-\2.xml", "/".join(part for part in parts if part != ".."))


def _bounded(file: IO[bytes]) -> bytes:
    """One byte more than a record may have, at most. A read allocates all that it is asked for."""
    usual = file.read(size := 128 * 1024)
    return usual + file.read(limits.RECORD_BYTES + 1 - size) if len(usual) == size else usual


def _unsafe(members: list[zipfile.ZipInfo], size: int) -> str | None:
    unpacked = sum(member.file_size for member in members)
    if len(members) > limits.ZIP_MEMBERS:
        return f"It holds over {limits.ZIP_MEMBERS:,} files. Split it into several zips."
    if unpacked > max(size * limits.ZIP_RATIO, limits.RECORD_BYTES):
        return f"It would unpack to over {limits.ZIP_RATIO} times its size, like a zip bomb. Zip only the XML files."
    for member in members:
        path = PureWindowsPath(member.filename)
        if path.anchor or ".." in path.parts:
            return f"The name {member.filename[:80]!r} leads out of the zip. Zip the files from inside their folder."
        # zipfile cannot bound the output of the other methods.
        if member.compress_type not in {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
            return f"It uses a compression method other than deflate. {_ZIP_AGAIN}"
    return None


def _as_text(name: str) -> str:
    """A file name may hold bytes that are no text, and that no database would take."""
    return name.encode(errors="replace").decode()
