"""Where a file's tables lie, and what its reading settled that a shorter file of the same shape might leave open."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from footfall.history.totals import JOIN
from footfall.reading import keywords
from footfall.reading.delivery import ReadLog, Shape
from footfall.reading.grid import Cells, Grid, Kind, column_number, span
from footfall.reading.layout import Layout
from footfall.reading.names import Level, name_key
from footfall.reading.unit_words import without_unit

MAX_LABELS = 40  # of each kind in a shape, which a store's ledger holds
FLAG = "0/1: "  # before a label that was left out, if it is to stay out only while its figures are 0 or 1
MAX_TITLE = 200  # characters
UNSAID = r"^(?:y|values?|obs.value|count|number|figures?|amount|data|total|valeur|valor|wert|数值|值|値)$"
_PLACE = re.compile(r"(?s)(?:sheet (.*), )?(?:cell ([A-Z]+)|row )")


@dataclass(frozen=True)
class Table:
    """A table that figures were taken from. Positions are those of the layout's grid, which may be turned."""

    layout: Layout
    rows: np.ndarray
    columns: np.ndarray
    keys: list[Level]  # the file's columns that name the series

    @property
    def sheet(self) -> str | None:
        return self.layout.grid.sheet

    def lines(self, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Some rows and columns of the table as rows and columns of the file, from 0."""
        grid = self.layout.grid
        return (grid.columns[columns], grid.rows[rows]) if grid.turned else (grid.rows[rows], grid.columns[columns])

    @property
    def figures(self) -> tuple[np.ndarray, np.ndarray]:
        return self.lines(self.rows, self.columns)

    @property
    def headings(self) -> list[str]:
        return _words(self.layout.grid.cells, self.layout.titles)

    @property
    def passed_over(self) -> list[str]:
        """The labels of the lines that have months and numbers, but were not taken."""
        layout, grid = self.layout, self.layout.grid
        used = [*self.columns, *layout.labels, layout.axis.column, -1 if layout.years is None else layout.years]
        columns = np.setdiff1d(np.arange(len(grid.columns)), used)
        numbers = grid.cells.approximate[grid.codes[span(layout.rows)][:, columns]]
        columns = columns[(np.abs(numbers) > 0).any(axis=0)]  # zeros may be a site that has yet to open
        rows = np.setdiff1d(layout.rows, self.rows) if len(self.rows) < len(layout.rows) else self.rows[:0]
        lines = layout.titles[columns], grid.codes[layout.headers][:, columns], grid.codes[rows][:, layout.labels]
        taken = grid.codes[layout.headers][:, self.columns]
        return _words(grid.cells, np.setdiff1d(np.concatenate([line.ravel() for line in lines]), taken))


def shape_of(figures: pd.DataFrame, sheets: Sequence[Grid], log: ReadLog) -> Shape:
    tables, settled = log.tables, dict(log.settled)
    axes = [table.layout.axis for table in tables]
    if len(orders := {axis.order for axis in axes if axis.order}) == 1:
        settled["date_order"] = orders.pop()
    keys = {tuple(level.title for level in table.keys) for table in tables}
    if len(keys) == 1 and (titles := list(keys.pop())) and all(titles):
        settled["keys"] = titles
    if left_out := {label(text) for table in tables for text in table.passed_over} | set(settled.pop("left_out", ())):
        left_out -= {*labels_in(figures.series.unique()), *map(label, log.shared), ""}
    left_out |= {FLAG + own for own in map(label, settled.pop("flags", ())) if own in left_out}
    headings = {heading(text) for table in tables for text in table.headings[: 25 * MAX_LABELS]} - {""}
    return Shape(
        sorted(headings)[:MAX_LABELS],
        sheets[0].delimiter,
        settled,
        sorted(left_out)[:MAX_LABELS],
        all(bool((axis.day[axis.month > 0] == 1).all()) for axis in axes),
        _measure(figures, tables),
        JOIN.join(dict.fromkeys(filter(None, [_title(sheets, tables[0]), *log.shared])))[:MAX_TITLE],
    )


def _title(sheets: Sequence[Grid], table: Table) -> str:
    """The sheet's first text, if it stands alone in a row above the figures."""
    sheet = next(sheet for sheet in sheets if sheet.sheet == table.sheet)
    first = sheet.codes[0][sheet.codes[0] > 0]
    return sheet.cells[first[0]] if len(first) == 1 and sheet.rows[0] < table.figures[0].min() else ""


def _measure(figures: pd.DataFrame, tables: Sequence[Table]) -> str:
    if not all(table.keys and not table.layout.grid.turned for table in tables):
        return ""
    found = set()
    for table in tables:
        layout = table.layout
        taken = table.columns
        if len(taken) > 1:  # all but one may since have been left out by their arithmetic
            taken = taken[np.isin(layout.grid.columns[taken], _columns_of(figures))]
        found |= set(map(heading, _words(layout.grid.cells, layout.titles[taken])))
    text = found.pop() if len(found) == 1 else ""
    return "" if keywords.says(text, UNSAID) else text


def label(text: str) -> str:
    """A label as it stays from one month's file to the next."""
    return name_key(without_unit(text))


def labels_in(names: Iterable[str]) -> set[str]:
    """The labels that some series' names are made of."""
    return set(map(label, {part for name in names for part in (name, *name.split(JOIN))}))


def heading(text: str) -> str:
    return " ".join(re.sub(r"\d+", " ", label(text)).split())[:60]


def cells_of(figures: pd.DataFrame, tables: Sequence[Table], sheet: str | None) -> tuple[np.ndarray, ...]:
    """Which figures lie on a sheet, and their rows and columns in the file, from 0."""
    starts = [_PLACE.fullmatch(start) for start in figures.place.cat.categories]
    codes = figures.place.cat.codes.to_numpy()
    which = np.flatnonzero(np.array([bool(start) and start[1] == sheet for start in starts if start])[codes])
    rows = figures.place_row.to_numpy()[which].astype(np.int64) - 1
    columns = np.array([column_number(start[2] or "") for start in starts if start])[codes[which]]
    for table in tables if (columns < 0).any() else ():  # the place in a lone column of figures is just its row
        down, across = table.figures
        if table.sheet == sheet and len(across) == 1:
            columns[(columns < 0) & (rows >= down[0]) & (rows <= down[-1])] = across[0]
    return which, rows, columns


def _columns_of(figures: pd.DataFrame) -> list[int]:
    starts = map(_PLACE.fullmatch, figures.place.unique())
    return [column_number(start[2] or "") for start in starts if start]


def _words(cells: Cells, codes: np.ndarray) -> list[str]:
    codes = pd.unique(codes)
    return list(cells.text.take(codes[(cells.kind[codes] == Kind.TEXT) & ~cells.month[codes]]).to_pylist())
