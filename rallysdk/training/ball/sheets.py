"""Read a CSV file as a spreadsheet may have saved it."""

import csv
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rallysdk.errors import DataError

SEPARATORS = ",;\t|"
MAX_TITLE_LINES = 30
BLANKS = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-"}


class HeaderError(DataError):
    """A file has none of the headers that were asked for."""


@dataclass(frozen=True)
class Row:
    place: str
    """The file and the line, for messages."""
    cells: dict[str, str]
    """By the column's name in lower case, letters and digits only."""
    separator: str

    def number(self, column: str) -> float | None:
        """None for a blank cell. The decimal mark may be a comma."""
        text = self.cells[column]
        if text.lower() in BLANKS:
            return None
        if re.fullmatch(r"[1-9][,.]\d{3}" if self.separator == ";" else r"[1-9],\d{3}", text):
            raise self.error(column, "which can be read in two ways. Save it without thousands separators")
        try:
            value = float(text.replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(column, "which is not a number. Correct it")
        return value

    def error(self, column: str, problem: str) -> DataError:
        return DataError(f"{self.place}: {column} is {self.cells[column][:40]!r}, {problem}.")


def read_rows(path: Path, *headers: Sequence[str]) -> list[Row]:
    """The rows under the first line that holds all the columns of one of `headers`, without the empty ones."""
    try:
        lines = path.read_text("utf-8-sig", errors="replace").split("\n")
        for skipped, line in enumerate(lines[:MAX_TITLE_LINES]):
            for separator in SEPARATORS:
                names = _names(next(csv.reader([line], delimiter=separator), []))
                if any(set(_names(header)) <= set(names) for header in headers):
                    return _rows(path, lines, skipped + 1, separator, names)
    except (OSError, csv.Error) as error:
        raise DataError(f"{path} cannot be read: {getattr(error, 'strerror', error)}.") from error
    wanted = " or ".join(f"`{','.join(header)}`" for header in headers)
    raise HeaderError(f"{path} has no header {wanted}. Add one, and save the file as CSV in UTF-8.")


def _names(cells: Sequence[str]) -> list[str]:
    return [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]


def _rows(path: Path, lines: list[str], first: int, separator: str, names: list[str]) -> list[Row]:
    if twice := next((name for name in names if name and names.count(name) > 1), None):
        raise DataError(f"{path} has two columns named {twice}. Remove one.")
    reader, rows = csv.reader(lines[first:], delimiter=separator, skipinitialspace=True, strict=True), []
    for cells in reader:
        place, cells = f"{path}, line {first + reader.line_num}", [cell.strip() for cell in cells]
        if any(cells[len(names) :]):
            raise DataError(f"{place} has more cells than the header. Quote values that contain {separator!r}.")
        if any(cells) and _names(cells) != names:
            rows.append(Row(place, dict(zip(names, cells + [""] * len(names), strict=False)), separator))
    return rows
