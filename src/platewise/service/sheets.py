"""Lists of known plates as spreadsheets save them. A list is read rightly, or refused with its line."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from charset_normalizer import from_bytes
from pydantic import ValidationError

from platewise.errors import UsageError
from platewise.service.columns import field_of, fields_of
from platewise.service.known import Known
from platewise.text import comparable, plain

DELIMITERS = ",;\t|"
HEADINGS_WITHIN = 20
"""Rows from the top: a title and some notes may come first."""
COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?]$)|//")
"""A spreadsheet's errors, such as #REF!, are no comments."""
FOREIGN_BYTE = re.compile("[^\x00-\x7f\xa0\u00b7\u2013\u2014ÄÅÖÜäåöü]")
"""Another code page, read as Windows-1252, gives letters and signs that no plate has."""


class Row(NamedTuple):
    line: int
    cells: list[str]


class Changes(NamedTuple):
    """What an import does to the stored entries. A changed entry is removed and added."""

    added: list[Known]
    removed: dict[int, Known]

    def sorted_out(self) -> tuple[list[Known], list[tuple[Known, Known]], list[Known]]:
        """The entries that are new, those that change, as before and after, and those that go."""
        old: defaultdict[str, list[Known]] = defaultdict(list)
        for entry in self.removed.values():
            old[comparable(entry.plate)].append(entry)
        new, changed = [], []
        for entry in self.added:
            if before := old[comparable(entry.plate)]:
                changed.append((before.pop(0), entry))
            else:
                new.append(entry)
        return new, changed, [entry for entries in old.values() for entry in entries]


def changes(stored: Mapping[int, Known], listed: Sequence[Known], sheet: str, everything: bool = False) -> Changes:
    """The list takes the place of the last one of the same name, or of `everything` that is stored.

    It also outdates what was allowed by hand for the plates that it names, but never lifts a denial made by hand.
    """
    entries = dict.fromkeys(entry.model_copy(update={"sheet": sheet}) for entry in listed)
    plates = {comparable(entry.plate) for entry in entries}

    def outdated(old: Known) -> bool:
        allowed_by_hand = old.sheet is None and not old.denied
        return everything or old.sheet == sheet or (allowed_by_hand and comparable(old.plate) in plates)

    kept = set(stored.values())
    removed = {key: old for key, old in stored.items() if outdated(old) and old not in entries}
    return Changes([entry for entry in entries if entry not in kept], removed)


def from_csv(content: bytes) -> list[Known]:
    """Every entry of a CSV file, or a `UsageError` that names the line."""
    decoded = from_bytes(content, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if decoded is None:
        raise UsageError("the file is not text: save it as CSV, in UTF-8")
    delimiter, top = _layout(text := str(decoded))
    rows = list(_rows(text, delimiter, strict=True))
    headings, below = rows[top].cells, rows[top + 1 :]
    column = [field_of(heading) for heading in headings].index("plate")
    for row in rows[:top]:
        if not _is_comment(row, column) and any(map(_is_plate_like, row.cells)):
            raise UsageError(f"line {row.line} has a plate above the headings on line {rows[top].line}: keep one list")
    for row in below:
        _check_row(row, column, delimiter)
    below = [row for row in below if not _is_comment(row, column)]
    fields = fields_of(headings, [row.cells for row in below])
    entries = []
    for before, row in zip([rows[top], *below], below, strict=False):
        if given := _given(row, fields):
            plate = given.get("plate", "")
            if decoded.encoding == "cp1252" and FOREIGN_BYTE.search(plate):
                raise UsageError(f"line {row.line}, plate: its letters are unclear: save the file as CSV in UTF-8")
            # It may say what the rows below it are, such as "Banned".
            if _filled(row) == 1 and _is_title(plate, set_apart=not _filled(before) and len(fields) > 1):
                raise UsageError(f"line {row.line}: {plate!r} looks like a title: remove it, or give the plate a name")
            entries.append(_entry(row.line, given))
    return entries


def _rows(text: str, delimiter: str, strict: bool) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise UsageError(f"line {line} is not CSV, most likely for a quote that is never closed: {error}") from None


def _layout(text: str) -> tuple[str, int]:
    """The delimiter, and which row holds the headings: the first of those with the most that are understood."""
    found: dict[tuple[str, int], tuple[int, bool]] = {}
    for delimiter in DELIMITERS:
        rows = [row for _, row in zip(range(HEADINGS_WITHIN), _rows(text, delimiter, strict=False), strict=False)]
        tables = [(index, [field_of(cell) for cell in row.cells]) for index, row in enumerate(rows) if _filled(row)]
        for (index, fields), (_, after) in zip(tables, [*tables[1:], (0, [])], strict=False):
            if "plate" in fields:
                # A title may be the one word "Plates".
                found[delimiter, index] = sum(map(bool, fields)), "plate" not in after
    if not found:
        raise UsageError("no column is headed 'plate': add a first row that names the columns, such as plate,name")
    return max(found, key=found.__getitem__)


def _check_row(row: Row, column: int, delimiter: str) -> None:
    """Refuse what would be read as something that it is not."""
    for cell in row.cells:
        for swallowed in (line.split(delimiter) for line in cell.splitlines()[1:]):
            if len(swallowed) > max(column, 1) and _is_plate_like(swallowed[column]):
                raise UsageError(f"line {row.line} opens a quote that takes in the rows below it: close it there")
    plate = row.cells[column].strip() if column < len(row.cells) else ""
    if _is_comment(row, column):
        # "#4" may just as well be a flat's number.
        if column and plate and not COMMENT.match(plate) and re.match(r"#\s*\d", row.cells[0].strip()):
            raise UsageError(f"line {row.line} may or may not be a comment: remove the line, or its #")
    elif _heads(row.cells, plate):
        raise UsageError(f"line {row.line} is a second row of headings: make the lists one, or import each on its own")


def _heads(cells: list[str], plate: str) -> bool:
    # Most rows have a plate with a digit, which spares them the search.
    if re.search(r"\d", plate):
        return False
    fields = [field_of(cell) for cell in cells]
    return field_of(plate) == "plate" or ("plate" in fields and sum(map(bool, fields)) > 1)


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def _is_comment(row: Row, column: int) -> bool:
    """People put the mark at the start of the line, or before the plate."""
    return any(COMMENT.match(cell.strip()) for cell in row.cells[:1] + row.cells[column : column + 1])


def _is_title(cell: str, set_apart: bool) -> bool:
    return bool(cell) and not re.search(r"\d", cell) and (set_apart or cell not in (cell.upper(), cell.lower()))


def _is_plate_like(cell: str) -> bool:
    """Letters of one case with digits, and few of them. A title or a date is neither."""
    text = plain(cell)
    mixed = re.search(r"\d", text) and re.search(r"\D", text)
    return bool(mixed) and 4 <= len(text) <= 10 and cell in (cell.upper(), cell.lower())


def _given(row: Row, fields: list[str]) -> dict[str, str]:
    if any(cell.strip() for cell in row.cells[len(fields) :]):
        raise UsageError(f"line {row.line} has more cells than there are headings")
    given: dict[str, str] = {}
    for field, cell in zip(fields, row.cells, strict=False):
        if field and cell.strip():
            # A plate keeps its line breaks, which part two plates. A name may come from several columns.
            given[field] = cell.strip() if field == "plate" else " ".join(f"{given.get(field, '')} {cell}".split())
    return given


def _entry(line: int, given: dict[str, str]) -> Known:
    try:
        return Known.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ", ".join([f"line {line}", *map(str, problem["loc"])])
        cause = "it is empty" if problem["type"] == "missing" else problem["msg"].removeprefix("Value error, ")
        raise UsageError(f"{where}: {cause}") from None
