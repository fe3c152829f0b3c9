"""A sheet as a matrix of codes into its distinct cells, so that each text is interpreted only once."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from footfall.languages import Message
from footfall.reading import dates, keywords
from footfall.reading.delivery import listed, places, quoted
from footfall.reading.names import name_key
from footfall.reading.numbers import MARKS, Numbers, decimal_mark

LONGEST_DATE = 40
PADDING = " \t\r\n\0\xa0\u3000\u200b\ufeff"


class Kind(IntEnum):
    BLANK = 0
    MISSING = 1  # a mark for "no figure"
    NUMBER = 2
    TEXT = 3


class Cells:
    """The distinct contents of a sheet, and what each could be. Code 0 is the empty cell."""

    def __init__(self, texts: pa.Array, stored: np.ndarray | None = None) -> None:
        """`stored` are numbers that the file holds as numbers; their codes follow those of the texts."""
        stored = np.empty(0) if stored is None else stored
        self.written = texts
        texts = pc.utf8_trim(texts, PADDING)
        numbers = Numbers.of(texts)
        self.text = pa.concat_arrays([texts, pa.array(stored).cast(texts.type)])
        self.values = np.hstack([numbers.values, [stored, stored]])
        self.percent = np.append(numbers.percent, np.zeros(len(stored), bool))
        self.approximate = np.fmax(*self.values)  # good enough to find the layout, before the decimal mark is known

        self.kind = np.full(len(self.text), Kind.NUMBER, np.int8)
        other = np.flatnonzero(np.isnan(self.approximate))
        self.kind[other] = np.where(self.matches(other, keywords.MISSING), Kind.MISSING, Kind.TEXT)
        self.kind[np.asarray(pc.binary_length(self.text)) == 0] = Kind.BLANK

        self.month = np.zeros(len(self.text), bool)
        self.year = np.where((self.approximate >= 1900) & (self.approximate < 2100), self.approximate, 0).astype(
            np.int16
        )
        near = np.flatnonzero(self.year)
        self.year[near] *= self.matches(near, r"^\d{4}(?:\.0)?(?:$|[^\d.,])")
        self.split = np.zeros(len(self.text), bool)
        lettered = np.append(keywords.matches(texts, r"[a-z]{3}|^x$|^\d{4} [iv]+$"), np.zeros(len(stored), bool))
        self._read_dates(np.flatnonzero((self.kind == Kind.TEXT) | lettered))
        # "1978 Feb" is no number with the flags f, e and b.
        self.kind[self.month], self.approximate[self.month], self.values[:, self.month] = Kind.TEXT, np.nan, np.nan

    def _read_dates(self, codes: np.ndarray) -> None:
        which, labels = self.labels(codes)
        brief, distinct = pd.factorize(np.array(["" if dates.wordy(label) else label for label in labels], object))
        which, labels = brief[which], distinct.tolist()
        self.names = dates.month_names(labels)
        self.month[codes] = np.array([bool(dates.dates(label, self.names)) for label in labels], bool)[which]
        dated = keywords.matches(labels, r"(?:19|20)\d\d|\d\d[-/]\d\d|fy ?\d\d")
        years = [dates.year(label) if maybe else (0, 0) for label, maybe in zip(labels, dated, strict=True)]
        self.year[codes], self.split[codes] = np.array(years, int).reshape(-1, 2)[which].T

    @cached_property
    def marks(self) -> set[str]:
        """The decimal marks that totals such as 1,234,567 and rates such as 3.5% show, anywhere on the sheet."""
        lone = np.flatnonzero(np.isnan(self.values[0]) != np.isnan(self.values[1]))
        lone = lone[self.percent[lone] | (self.approximate[lone] >= 1e6)]
        return {mark for mark, values in zip(MARKS, self.values, strict=True) if np.isfinite(values[lone]).any()}

    def labels(self, codes: np.ndarray) -> tuple[np.ndarray, list[str]]:
        """Some cells as `dates` reads them: the distinct labels, and which of them each cell is."""
        days = pc.replace_substring_regex(self.text.take(codes), rf"(?i)[T ,]\s*{dates.CLOCK}", "").dictionary_encode()
        texts = days.dictionary.to_pylist()
        return np.asarray(days.indices), [dates.folded(text) if len(text) <= LONGEST_DATE else "" for text in texts]

    def date_readings(self, codes: np.ndarray) -> np.ndarray:
        """Cells x `dates.ORDERS` x (year, month, day), with zero for a part that a cell does not give."""
        which, labels = self.labels(codes)
        values = np.empty(len(labels))
        values[which] = np.where(np.isnan(self.values[0, codes]), self.approximate[codes], self.values[0, codes])
        readings = np.zeros((len(labels), len(dates.ORDERS), 3), np.int32)
        for position, (label, value) in enumerate(zip(labels, values, strict=True)):
            if value in range(1, 13):
                readings[position] = dates.Date(0, int(value))
            elif dates.SERIALS[0] <= value <= dates.SERIALS[1]:
                readings[position] = (dates.EPOCH + timedelta(int(value))).timetuple()[:3]
            else:
                readings[position] = dates.dates(str(int(value)) if 190_000 < value < 1e8 else label, self.names) or 0
        return np.asarray(readings[which])

    def matches(self, codes: np.ndarray, pattern: str) -> np.ndarray:
        distinct, said = pd.unique(codes.ravel()), np.zeros(len(self.text), bool)
        said[distinct] = keywords.matches(self.text.take(distinct), pattern)
        return np.asarray(said[codes])

    def among(self, codes: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
        """Which cells hold one of the names, in any spelling."""
        wanted = set(map(name_key, names))
        return np.array([bool(wanted) and name_key(self[code]) in wanted for code in codes], bool)

    def __getitem__(self, code: int) -> str:
        return re.sub(r"\s+", " ", self.text[int(code)].as_py())


@dataclass(frozen=True)
class Grid:
    """Some rows and columns of a sheet. It can be turned, so that one reader serves months down and months across."""

    cells: Cells
    codes: np.ndarray
    rows: np.ndarray  # where each row and column is in the file, from 0
    columns: np.ndarray
    sheet: str | None = None
    delimiter: str | None = None
    fields: np.ndarray | None = None  # how many fields each line of a text file has
    turned: bool = False
    file: str = ""  # the file's name

    @classmethod
    def of(
        cls,
        cells: Cells,
        codes: np.ndarray,
        sheet: str | None = None,
        delimiter: str | None = None,
        fields: np.ndarray | None = None,
        corner: tuple[int, int] = (0, 0),
    ) -> "Grid":
        filled = cells.kind[codes] != Kind.BLANK
        codes *= filled
        rows, columns = (
            np.arange(start, start + size, dtype=np.int32) for size, start in zip(codes.shape, corner, strict=True)
        )
        whole = cls(cells, codes, rows, columns, sheet, delimiter, fields)
        return whole.part(filled.any(axis=1), filled.any(axis=0))

    @cached_property
    def kinds(self) -> np.ndarray:
        return np.asarray(self.cells.kind[self.codes])

    def numbers(self, figures: np.ndarray, mark: str | None, counts: bool = False) -> tuple[np.ndarray, str | None]:
        """Every cell's value, and the decimal mark: the one given, or else the one that the masked `figures` show."""
        mark = mark or decimal_mark(
            self.cells.values.take(self.codes[figures], axis=1),
            np.broadcast_to(np.arange(len(self.columns), dtype=np.int32), figures.shape)[figures],
            self.cells.marks,
            self.delimiter,
            counts,
            lambda index: self.show(*np.argwhere(figures)[index]),
        )
        return self.cells.values[MARKS.index(mark or ".")][self.codes], mark

    def with_texts(self, texts: Sequence[str]) -> tuple["Grid", np.ndarray]:
        """A copy whose cells may also hold these texts, and their codes."""
        size, added = len(self.cells.written), pa.array(texts, self.cells.written.type).dictionary_encode()
        cells = Cells(pa.concat_arrays([self.cells.written, added.dictionary]), self.cells.values[0, size:])
        codes = np.where(self.codes < size, self.codes, self.codes + len(added.dictionary))
        new = np.asarray(added.indices) + size
        return replace(self, cells=cells, codes=codes), new * (cells.kind[new] != Kind.BLANK)

    def within(self, cells: str) -> "Grid":
        """The part inside a range such as B5:N40, or B5:N for all rows from the fifth."""
        (top, bottom), (left, right) = cell_range(cells)
        part = self.part((self.rows >= top) & (self.rows <= bottom), (self.columns >= left) & (self.columns <= right))
        return part.part(np.count_nonzero(part.codes, axis=1) > 0, np.count_nonzero(part.codes, axis=0) > 0)

    def turn(self) -> "Grid":
        return replace(self, codes=self.codes.T, rows=self.columns, columns=self.rows, turned=not self.turned)

    def part(self, rows: np.ndarray | slice = slice(None), columns: np.ndarray | slice = slice(None)) -> "Grid":
        rows, columns = span(rows), span(columns)
        return replace(self, codes=self.codes[rows][:, columns], rows=self.rows[rows], columns=self.columns[columns])

    def places(self, taken: np.ndarray, whole_rows: bool = False) -> dict[str, Any]:
        """Where the chosen cells are, column after column, in the two parts that `delivery.places` joins."""
        prefix = f"sheet {self.sheet}, " if self.sheet else ""
        which, across = pd.factorize(self.rows if self.turned else self.columns)
        starts = [prefix + ("row " if whole_rows else f"cell {letters(column)}") for column in across]
        which, down = which.astype(np.int32), (self.columns if self.turned else self.rows) + 1
        which, down = (per_cell(taken, line, turn) for line, turn in [(which, self.turned), (down, not self.turned)])
        return {"place": pd.Categorical.from_codes(which, starts), "place_row": down}

    def show(self, row: int, column: int) -> str:
        """A cell's text and place, for a message: "'12O4' (cell B7)"."""
        place = places(pd.DataFrame(self.part(np.array([row]), np.array([column])).places(np.ones((1, 1), bool))))[0]
        text = self.cells[self.codes[row, column]]
        return Message("error.cell" if text else "error.empty_cell", text=quoted(text), place=place)

    def lines(self, positions: np.ndarray, labels: np.ndarray, rows: bool = True) -> str:
        """Some rows or columns with their labels, for a message: "rows 5 'Total', 18 'Total'"."""
        numbers = (self.rows if rows else self.columns)[positions]
        kind, name = ("row", lambda number: number + 1) if rows != self.turned else ("column", letters)

        def labelled(number: int, code: int) -> str:
            line = Message(f"lines.{kind}", number=name(number))
            return Message("lines.labelled", line=line, label=quoted(self.cells[code])) if code else line

        lines = Message(
            f"lines.{kind}s", count=len(numbers), lines=listed(map(labelled, numbers, labels), len(numbers))
        )
        return Message("lines.in_sheet", sheet=self.sheet, lines=lines) if self.sheet else lines


def letters(column: int) -> str:
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def column_number(letters: str) -> int:
    """Column A is 0, and no letter is -1."""
    return 26 * (column_number(letters[:-1]) + 1) + ord(letters[-1]) - ord("A") if letters else -1


def cell_range(cells: str) -> tuple[tuple[int, float], tuple[int, int]]:
    """The first and last row and column of a range such as B5:N40, from 0. The last row of B5:N is infinite."""
    (left, top), (right, bottom) = re.findall(r"([A-Z]+)(\d*)", cells)
    return (int(top or 1) - 1, float(bottom or "inf") - 1), (column_number(left), column_number(right))


def per_cell(taken: np.ndarray, line: np.ndarray, of_rows: bool) -> np.ndarray:
    """Spread a value for each row (or each column) over the `taken` cells, column after column."""
    return np.asarray(np.broadcast_to(line if of_rows else line[:, None], taken.T.shape)[taken.T])


def span(positions: np.ndarray | slice) -> np.ndarray | slice:
    """Rising positions, or a mask, as a slice if they have no gap: a slice of millions of rows copies nothing."""
    if isinstance(positions, slice) or not positions.size:
        return positions
    if positions.dtype == bool:
        first = int(positions.argmax())
        run = slice(first, first + np.count_nonzero(positions))
        return run if positions[run].all() else positions
    return slice(positions[0], positions[-1] + 1) if (np.diff(positions) == 1).all() else positions


def last_written(written: np.ndarray) -> np.ndarray:
    """For each position, the nearest one at or before it that is written; -1 before the first."""
    return np.maximum.accumulate(np.where(written, np.arange(len(written), dtype=np.int32), np.int32(-1)))


def forward_filled(values: np.ndarray) -> np.ndarray:
    """Each zero replaced by the last value before it, as a merged cell reads."""
    return np.asarray(np.pad(values, (0, 1))[last_written(values != 0)])
