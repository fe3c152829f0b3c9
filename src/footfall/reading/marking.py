"""What each cell of a sheet was taken as, so that a person can check a reading by eye."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

import numpy as np
import pandas as pd

from footfall.history.totals import JOIN
from footfall.reading.delivery import Delivery, quoted
from footfall.reading.grid import Grid, Kind, letters
from footfall.reading.names import name_key
from footfall.reading.shapes import Table, cells_of

_SPARE = "spare"  # left out, even if it spells a name
_YEAR = r"(?:^|\D)(?:19|20|25)\d\d(?:\D|$)|\d年"


class Role(StrEnum):
    MONTHS = auto()
    NAMES = auto()
    FIGURES = auto()
    TOTALS = auto()
    UNIT = auto()
    HEADINGS = auto()  # that were understood, and are no part of a name
    LEFT_OUT = auto()


@dataclass(frozen=True)
class MarkedSheet:
    """The part of a sheet that is shown, with an entry in each array for each of its cells."""

    grid: Grid
    roles: np.ndarray  # None for an empty cell, and for all cells of a file that could not be read
    figures: np.ndarray  # the row in the delivery's table, or -1
    hidden_rows: np.ndarray  # how many rows with something in them are not shown before each one
    hidden_columns: np.ndarray


def marked(sheet: Grid, delivery: Delivery | None, height: int, width: int, summed: bool = False) -> MarkedSheet:
    """At most so many rows and columns of a sheet. `summed` says that a figure may be made of several cells."""
    tables = [table for table in delivery.tables if table.sheet == sheet.sheet] if delivery else []
    taken = [np.concatenate(lines) for lines in zip(*(table.figures for table in tables), strict=True)]
    which, down, across = cells_of(delivery.table, tables, sheet.sheet) if delivery else [np.empty(0, int)] * 3
    rows = _shown(sheet.rows, taken[0] if summed and taken else down, height)
    columns = _shown(sheet.columns, taken[1] if summed and taken else across, width)
    grid = sheet.part(rows, columns)
    roles, figures = np.full(grid.codes.shape, None), np.full(grid.codes.shape, -1)
    if delivery:
        inside = np.isin(down, grid.rows) & np.isin(across, grid.columns)
        figures[np.searchsorted(grid.rows, down[inside]), np.searchsorted(grid.columns, across[inside])] = which[inside]
        roles[:], lines = Role.LEFT_OUT, (pd.unique(across), pd.unique(down))
        for table in tables:
            _mark_table(roles, grid, table, delivery if summed else None, lines[table.layout.grid.turned])
        if tables:
            _mark_words(roles, grid, delivery, figures >= 0)
        totals = delivery.table.series.iloc[figures[figures >= 0]].isin(delivery.totals)
        roles[figures >= 0] = [Role.TOTALS if total else Role.FIGURES for total in totals]
        roles[grid.codes == 0] = None
    return MarkedSheet(grid, roles, figures, np.diff(rows, prepend=-1) - 1, np.diff(columns, prepend=-1) - 1)


def _shown(lines: np.ndarray, with_figures: np.ndarray, most: int) -> np.ndarray:
    """The positions of the first and the last lines, and of those between them that gave no figure."""
    position = np.arange(len(lines))
    ends = np.minimum(position, 2 * position[::-1])
    odd = np.flatnonzero(~np.isin(lines, pd.unique(with_figures)) & (ends > most / 2))[: most // 12]
    ends[np.concatenate([odd - 1, odd, odd + 1]).clip(0, max(len(lines) - 1, 0))] = 0
    return np.sort(np.argsort(ends, kind="stable")[:most])


def _mark_table(roles: np.ndarray, shown: Grid, table: Table, summed: Delivery | None, lines: np.ndarray) -> None:
    """Mark a table's headings and time, and the cells that were `summed`. `lines` are those that gave figures."""
    layout, grid, axis = table.layout, table.layout.grid, table.layout.axis

    def mark(role: str, rows: Sequence[int] | np.ndarray, columns: Sequence[int] | np.ndarray) -> None:
        down, along = table.lines(np.asarray(rows, int), np.asarray(columns, int))
        cells = np.ix_(np.isin(shown.rows, down), np.isin(shown.columns, along))
        roles[cells] = np.where((shown.kinds[cells] == Kind.NUMBER) | (role != Role.FIGURES), role, roles[cells])

    time = [axis.column, *([] if layout.years is None else [layout.years])]
    read = table.columns[np.isin(grid.columns[table.columns], lines) | bool(summed and grid.turned)]
    mark(Role.HEADINGS, layout.headers, [*read, *time, *layout.labels])
    # Labels that name nothing, and all that heads figures which were not read.
    used = {"", *(level.title for level in table.keys)}
    if grid.turned:
        mark(_SPARE, [row for row in layout.headers if grid.cells[grid.codes[row, axis.column]] not in used], read)
    else:
        mark(_SPARE, table.rows, [column for column in layout.labels if grid.cells[layout.titles[column]] not in used])
    mark(_SPARE, layout.headers, np.setdiff1d(layout.figures, read))
    mark(Role.MONTHS, table.rows, time)
    if summed:
        months = summed.table.month.drop_duplicates().dt
        whole = np.isin((100 * axis.year.astype(int) + axis.month)[table.rows], 100 * months.year + months.month)
        mark(Role.FIGURES, table.rows[whole | (axis.year[table.rows] == 0)], read)
    if grid.columns[axis.column] >= 0 and (axis.year[table.rows].all() or layout.years is not None):
        return
    # The years are above the figures; or else they head sections; or else a title has the year, and perhaps the month.
    undated = np.flatnonzero(axis.month == 0)[:1000]
    years = (grid.cells.year[grid.codes[undated]] > 0) & (np.arange(len(grid.columns)) != layout.years)
    above = years & np.isin(undated, layout.headers)[:, None] & np.isin(np.arange(len(grid.columns)), table.columns)
    alone = years & (np.count_nonzero(grid.codes[undated], axis=1) == 1)[:, None]
    for row, column in np.argwhere(above if above.any() else alone)[:1000]:
        mark(Role.MONTHS, [undated[row]], [column])
    if grid.columns[axis.column] < 0 or not (above.any() or alone.any()):
        titles = (shown.rows < table.figures[0].min())[:, None] & (shown.kinds == Kind.TEXT)
        roles[titles & shown.cells.matches(shown.codes, _YEAR)] = Role.MONTHS


def _mark_words(roles: np.ndarray, shown: Grid, delivery: Delivery, figures: np.ndarray) -> None:
    """Mark the labels that the series' names are made of, and what states the unit."""
    names = delivery.table.series.cat.categories
    parts = {name_key(part) for part in {part for name in names for part in (name, *name.split(JOIN))}}
    which, codes = pd.factorize(shown.codes.ravel())
    texts = [shown.cells[code] for code in codes]
    named = np.array([name_key(text) in parts for text in texts])[which].reshape(roles.shape)
    stating = np.array([quoted(text) in delivery.unit.words for text in texts])[which].reshape(roles.shape)
    figures = figures | (roles == Role.FIGURES)
    spare = (shown.kinds == Kind.NUMBER) & ~named & (roles == Role.LEFT_OUT)
    # A name beside or above numbers that were all left out named nothing.
    named &= (figures.any(axis=1) | ~spare.any(axis=1))[:, None]
    named &= figures.any(axis=1)[:, None] | figures.any(axis=0) | (2 * spare.sum(axis=0) <= figures.any(axis=1).sum())
    named &= ~figures & (roles != Role.MONTHS) & (roles != _SPARE)
    roles[roles == _SPARE] = Role.LEFT_OUT
    roles[stating] = Role.UNIT
    roles[named] = Role.NAMES


def cell_names(figures: pd.DataFrame, tables: Sequence[Table]) -> list[str]:
    """Where a few figures are, as "cell C7", also in a lone column, whose place is otherwise just its row."""
    names = np.empty(len(figures), object)
    sheets = dict.fromkeys(table.sheet for table in tables)
    for sheet in sheets:
        which, rows, columns = cells_of(figures, tables, sheet)
        start = f"sheet {sheet}, " if len(sheets) > 1 else ""
        names[which] = [f"{start}cell {letters(column)}{row + 1}" for row, column in zip(rows, columns, strict=True)]
    return list(names)


def places_named(text: str, sheet: str | None) -> set[str]:
    """The cells and rows of a sheet that a message names, such as "B7" and "7"."""
    start = re.escape(f"sheet {sheet}, " if sheet else "")
    return set(re.findall(rf"{start}(?:cell|row) ([A-Z]*\d+)", text))
