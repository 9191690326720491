"""What commands print. Results go to standard output; progress and errors to standard error."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import batched, chain, islice

_ROWS_MEASURED = 1000
_SECONDS_BETWEEN_LOG_LINES = 10


def _printable(text: str, encoding: str) -> str:
    """Control characters in a record or file name must not steer the terminal."""
    if not text.isprintable():
        text = "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
    return text.encode(encoding, "backslashreplace").decode(encoding)


def write_bytes(content: bytes) -> bool:
    """Returns False once the reader has gone, as `head` does. The work goes on, and its exit status stays true."""
    try:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return False
    return True


def _line(text: str) -> bytes:
    return f"{_printable(text, sys.stdout.encoding)}\n".encode(sys.stdout.encoding)


def _write_all(lines: Iterable[bytes]) -> None:
    for some in batched(lines, 200, strict=False):
        if not write_bytes(b"".join(some)):
            return


def say(line: str = "") -> None:
    write_bytes(_line(line))


def warn(line: str) -> None:
    print(_printable(line, sys.stderr.encoding), file=sys.stderr)


def json_lines(items: Iterable[object]) -> None:
    import msgspec

    _write_all(msgspec.json.encode(item) + b"\n" for item in items)


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}Z"
    if isinstance(value, tuple):
        return ", ".join(map(str, value)) or "-"
    return "-" if value in {None, ""} else str(value)


def table(header: Sequence[str], rows: Iterable[Sequence[object]], if_empty: str) -> None:
    """Streams: only the first rows set the widths, so that millions need no memory."""
    cells = ([_cell(value) for value in row] for row in rows)
    if not (first := list(islice(cells, _ROWS_MEASURED))):
        say(if_empty)
        return
    widths = [max(map(len, column)) for column in zip(header, *first, strict=True)]
    _write_all(
        _line("  ".join(map(str.ljust, row, widths, strict=True)).rstrip()) for row in chain([header], first, cells)
    )


def listing(items: Iterable[object], fields: str, if_empty: str, *, as_json: bool) -> None:
    """The items as JSON lines, or their named fields as a table."""
    if as_json:
        json_lines(items)
    else:
        names = fields.split()
        table(
            [name.upper() for name in names],
            ([getattr(item, name) for name in names] for item in items),
            if_empty,
        )


@contextmanager
def progress(doing: str) -> Iterator[Callable[[int, int | None], None]]:
    """A bar on a terminal, and a line now and then in a log."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = *Progress.get_default_columns(), MofNCompleteColumn()
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(doing, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return
    last = time.monotonic()

    def log(done: int, total: int | None) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_LOG_LINES:
            last = time.monotonic()
            warn(f"{doing}: {done:,}{f' of {total:,}' if total else ''} records")

    yield log
