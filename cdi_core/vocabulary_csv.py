"""Reads vocabularies from a table with the columns list, code, label and, optionally, deprecated."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

import charset_normalizer

from cdi_core import limits
from cdi_core.code_lists import Meaning
from cdi_core.errors import CdiError, excerpt

_COLUMNS = ("list", "code", "label")
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": False}
_LINES_ABOVE_HEADER = 50


type Lists = dict[str, dict[str, Meaning]]


def read_csv(content: bytes, name: str) -> Lists:
    text = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    lists: Lists = defaultdict(dict)
    for line, row in _rows(str(text or ""), name):
        where = f"{name}, line {line}"
        vocabulary, code, flag = row["list"], row["code"], row.get("deprecated", "")
        if not vocabulary or not code or len(vocabulary + code) > limits.IDENTIFIER_CHARACTERS:
            raise CdiError(f"{where}: the list or the code is empty or far too long. Mend or delete the row.")
        if not (vocabulary.isascii() and vocabulary.isidentifier()):
            raise CdiError(f"{where}: '{excerpt(vocabulary)}' cannot be a list's name. Write it like P02 or EDMO.")
        if flag.lower() not in _TRUTH:
            raise CdiError(f"{where}: deprecated is '{excerpt(flag)}'. Write true or false.")
        meaning = Meaning(" ".join(row["label"].split()), _TRUTH[flag.lower()])
        if lists[_list_name(vocabulary)].setdefault(code, meaning) != meaning:
            raise CdiError(f"{where}: {excerpt(vocabulary)} code '{excerpt(code)}' is given twice. Keep one row.")
    if not lists:
        raise CdiError(f"{name} holds no terms. Add a row for each code below the header.")
    return dict(lists)


def _list_name(written: str) -> str:
    # ISO lists are named like their elements (CI_RoleCode); all others are capitals.
    return written if written.endswith("Code") else written.upper()


def _rows(text: str, name: str) -> Iterator[tuple[int, dict[str, str]]]:
    if "\0" in text:
        raise CdiError(f"{name} is not a text file. Save it as CSV.")
    lines = io.StringIO(text, newline="")
    header_line, delimiter, columns = _header(lines, name)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    width = max(position for position, column in enumerate(columns, 1) if column)
    try:
        for row in reader:
            cells, line = [cell.strip() for cell in row], header_line + reader.line_num
            if not any(cells) or [cell.lower() for cell in cells] == columns:
                continue
            found = dict(zip(columns, cells, strict=False))
            if any(cells[width:]) or not found.keys() >= set(_COLUMNS):
                raise CdiError(
                    f"{name}, line {line}: the row has {len(cells)} cells and the header {width}. "
                    f"Complete or delete the row, and put a label that holds '{delimiter}' in quotes."
                )
            yield line, found
    except csv.Error as error:
        raise CdiError(f"{name}, line {header_line + reader.line_num}: {error}. Check the quotes.") from error


def _header(lines: io.StringIO, name: str) -> tuple[int, str, list[str]]:
    for number, line in enumerate(islice(lines, _LINES_ABOVE_HEADER), 1):
        for delimiter in ",;\t|":
            columns = [cell.strip().strip('"').strip().lower() for cell in line.split(delimiter)]
            if set(columns) >= set(_COLUMNS):
                return number, delimiter, columns
    raise CdiError(f"{name} has no header with the columns list, code and label. Save it as CSV with that header.")
