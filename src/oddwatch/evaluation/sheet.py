"""Tables as spreadsheets save them: any common separator, notes above the header, local numbers."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from oddwatch.errors import OddwatchError

_LARGEST = 200_000_000  # bytes; a million boxes take a fifth of this
_HEADER_WITHIN = 100  # rows
_DECIMAL_COMMA = re.compile(r"\d+,(\d{1,2}|\d{4,})|0,\d+|\d{1,3}([.\s]\d{3})+,\d+")
_PLAIN = re.compile(r"-?(\d{1,12}\.?\d*|\.\d+)(e[+-]?0?\d)?", re.IGNORECASE)
_GROUPED = {mark: re.compile(rf"[1-9]\d{{0,2}}(\{mark}\d{{3}})+([^\d{mark}]\d*)?") for mark in ",."}
_CLOCK = re.compile(r"(?:(\d{1,6}):(?=[0-5]?\d:))?(\d{1,6}):([0-5]?\d(?:[.,]\d+)?)")
_SPELLED = re.compile(r"(?:(\d{1,6})h)?(?:(\d{1,6})m(?:in)?)?(?:(\d{1,9}(?:[.,]\d+)?)s(?:ec)?)?")
_ANY_UNIT = r"ms|msecs?|milliseconds?|m|mins?|minutes?|h|hrs?|hours?|h+m+|s|secs?|seconds?|frames?"
_TOTAL = re.compile(
    r"\s*((grand |sub-?)?totals?|sum|average)( (events|labels|rows|time|duration|frames))?\s*([:=(].*)?",
    re.IGNORECASE,
)


@dataclass
class Row:
    """One row's cells, under the names that the caller gave its columns."""

    where: str
    cells: dict[str, str]
    decimal_comma: bool
    """Whether some number in the file can only be read with a decimal comma."""

    def error(self, problem: str) -> OddwatchError:
        return OddwatchError(f"{self.where}: {problem}")

    def text(self, column: str) -> str:
        return self.cells.get(column, "")

    def number(self, column: str, whole: bool = False) -> float:
        cell = self.text(column)
        if cell.isdecimal() and len(cell) < 12:
            return int(cell)
        text = re.sub(r"(?<=\d)[\s'’](?=\d{3}\b)", "", cell)
        commas = self.decimal_comma or (whole and bool(_GROUPED["."].fullmatch(text)) and ".000" not in text)
        group = "." if commas else ","
        if _GROUPED[group].fullmatch(text):
            if not (whole or commas or "." in text):
                raise self.error(f'"{cell}" could be thousands or a decimal: write it without the comma')
            text = text.replace(group, "")
        elif whole and not commas and _GROUPED["."].fullmatch(text):
            raise self.error(f'"{cell}" could be thousands or a decimal: write it without the point')
        text = text.replace(",", ".")
        if not _PLAIN.fullmatch(text) or (whole and float(text) % 1):
            raise self.error(f'{column} should be a {"whole " * whole}number, not "{cell[:40]}"')
        return float(text)

    def seconds(self, column: str) -> float:
        """83.5, 1:23.5, 0:01:23.5 and 1m 23.5s are all the same."""
        text = "".join(self.text(column).lower().split())
        if text and (match := _CLOCK.fullmatch(text) or _SPELLED.fullmatch(text)):
            hours, minutes, seconds = (float((part or "0").replace(",", ".")) for part in match.groups())
            return 3600 * hours + 60 * minutes + seconds
        if not re.fullmatch(r"[\d.,'’e+-]+", text):
            cell = self.text(column)[:40]
            raise self.error(f'{column} should be a time into the video, like 83.5 or 1:23.5, not "{cell}"')
        return self.number(column)


def read_sheet(
    path: Path, headings: Mapping[str, str], layouts: Sequence[Sequence[str]], units: Mapping[str, str]
) -> list[Row]:
    """The rows under the first header that has every column of one of the `layouts`.

    `headings` gives each column's name and a pattern for the letters of its heading. `units` gives a
    pattern for the unit of each column of numbers. A row of units and rows of totals are left out.
    """
    file = io.StringIO(read_text(path))
    try:
        for separator in ",;\t|":
            file.seek(0)
            top = csv.reader(file, delimiter=separator, skipinitialspace=True)
            for header in islice(top, _HEADER_WITHIN):
                places = _places(header, headings)
                if any(all(column in places for column in layout) for layout in layouts):
                    # Strictly, or a quote that is never closed would swallow the rows after it.
                    body = csv.reader(file, top.dialect, strict=True)
                    lines = [(top.line_num + body.line_num, cells) for cells in body]
                    rows = _rows(path, lines, header, places)
                    return _without_sums(rows[1:] if rows and _gives_units(rows[0], units) else rows, units)
    except csv.Error as error:
        raise OddwatchError(f"{path}: not valid CSV, perhaps for a stray quote: {error}") from None
    wanted = ", or ".join(" ".join(f'"{column}"' for column in layout) for layout in layouts)
    raise OddwatchError(f"{path}: found no header row with the columns {wanted}")


def read_text(path: Path) -> str:
    """Raises OddwatchError if the file cannot be read, is too large or is not UTF-8."""
    try:
        if path.stat().st_size > _LARGEST:
            raise OddwatchError(f"{path}: too large for a table of labels (over {_LARGEST // 10**6} MB)")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise OddwatchError(f"{path}: cannot read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise OddwatchError(f'{path}: not UTF-8 text: save it from the spreadsheet as "CSV UTF-8"') from None


def _letters(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.casefold())


def _gives_units(row: Row, units: Mapping[str, str]) -> bool:
    """Raises OddwatchError for a unit other than the column's, which would change what its numbers mean."""
    given = {column: _letters(row.text(column)).removeprefix("in") for column in units}
    known = {column: unit for column, unit in given.items() if re.fullmatch(_ANY_UNIT, unit)}
    if any(character.isdigit() for unit in given.values() for character in unit):
        return False
    for column, unit in known.items():
        if not re.fullmatch(units[column], unit) or (unit == "ms" and ":" not in row.text(column)):
            raise row.error(
                f'{column} cannot be given in "{row.text(column)}"; times are seconds, or like 1:23.5'
            )
    dashes = not any(given.values()) and any(map(row.text, units))
    return dashes or any(re.fullmatch(units[column], unit) for column, unit in given.items())


def _without_sums(rows: list[Row], units: Mapping[str, str]) -> list[Row]:
    """Totals may have no heading, or one in any language, but they are the sums of the rows above."""
    above, columns = rows[:-1], [column for column in units if rows and rows[-1].text(column)]
    try:
        gaps = (rows[-1].seconds(name) - sum(row.seconds(name) for row in above) for name in columns)
        if len(above) < 2 or len(columns) < 2 or any(abs(gap) > 0.01 for gap in gaps):
            return rows
    except OddwatchError:
        return rows  # the caller says what is wrong with that cell
    if any(not rows[-1].text(column) and all(row.text(column) for row in above) for column in above[0].cells):
        return above
    if len(above) > 2:  # two rows add up to a third by chance too often
        raise rows[-1].error(
            'this is the sum of the rows above: head it "Total", or if it is none, move it up'
        )
    return rows


def _places(header: list[str], headings: Mapping[str, str]) -> dict[str, list[int]]:
    letters = list(map(_letters, header))
    places = {
        column: [place for place, cell in enumerate(letters) if re.fullmatch(pattern, cell)]
        for column, pattern in headings.items()
    }
    # A heading that is the column's own name wins over one that only means the same.
    return {
        column: [place for place in found if letters[place] == column.replace("_", "")] or found
        for column, found in places.items()
        if found
    }


def _rows(
    path: Path, lines: list[tuple[int, list[str]]], header: list[str], places: dict[str, list[int]]
) -> list[Row]:
    for column, found in places.items():
        if len(found) > 1:
            raise OddwatchError(f"{path}: {len(found)} columns could be the {column}: rename all but one")
    commas = any("," in cell and _DECIMAL_COMMA.fullmatch(cell.strip()) for _, row in lines for cell in row)
    rows = []
    for line, cells in lines:
        named = {column: cells[place].strip() for column, (place,) in places.items() if place < len(cells)}
        remark = len(cells) > 0 and cells[0].startswith("#") and not any(cells[1:])
        if any(named.values()) and cells != header and not remark and not any(map(_TOTAL.fullmatch, cells)):
            rows.append(Row(f"{path}, line {line}", named, commas))
            if any(cell.strip() for cell in cells[len(header) :]):
                raise rows[-1].error("more cells than the header has; quote any that hold the separator")
    return rows
