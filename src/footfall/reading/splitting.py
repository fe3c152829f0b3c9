"""Cutting a sheet into tables, each with one line of months and one set of headings."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from footfall.reading import keywords
from footfall.reading.axis import MonthAxis, find_axes
from footfall.reading.delivery import NoMonthsError
from footfall.reading.embedded_months import months_from_headings, months_from_sections
from footfall.reading.grid import Grid, Kind, span
from footfall.reading.limits import MAX_TABLES, check_limit
from footfall.settings.reading import Reading


def split_tables(sheet: Grid, settings: Reading) -> list[tuple[Grid, MonthAxis]]:
    """The tables of a sheet, side by side or stacked, each turned so that its months run down."""
    try:
        grid, axes = find_axes(months_from_sections(sheet), settings)
    except NoMonthsError:
        if (parted := months_from_headings(sheet)) is None:
            raise
        grid, axes = find_axes(parted, settings)
    check_limit(len(axes), MAX_TABLES, "tables in a sheet")
    cuts = [0, *(_cut(grid, left, right) for left, right in pairwise(axes)), len(grid.columns)]
    found: list[tuple[Grid, MonthAxis]] = []
    for axis, (start, stop) in zip(axes, pairwise(cuts), strict=True):
        part = grid.part(columns=slice(start, stop))
        found += stacked_tables(part, _below_headings(part, axis.part(slice(None), start)))
    return found


def unnumbered(sheet: Grid) -> Grid:
    """With all names in the second column, where the first names the groups and numbers their members: 1., 2., 3."""
    if len(sheet.columns) < 3:
        return sheet
    first, second = sheet.kinds[:, :2].T
    numbered, blank = first == Kind.NUMBER, second == Kind.BLANK
    if not numbered.any() or (second[numbered] != Kind.TEXT).any() or sheet.cells.month[sheet.codes[numbered, 1]].any():
        return sheet
    if not sheet.cells.matches(sheet.codes[numbered, 0], r"^\d{1,3}\.$").all():
        return sheet
    codes = sheet.codes.copy()
    codes[blank, 1] = codes[blank, 0]
    codes[blank | numbered, 0] = 0
    return replace(sheet, codes=codes).part(columns=np.asarray(codes.any(axis=0)))


def _cut(grid: Grid, left: MonthAxis, right: MonthAxis) -> int:
    """The column at which the right table begins. Titles and years between the two belong to it."""
    codes = grid.codes[left.month > 0]
    figures = (grid.cells.kind[codes[:, left.column + 1 : right.column]] == Kind.NUMBER).any(axis=0)
    if left.column and grid.cells.year[codes[:, left.column - 1]].any():  # each table has its years before its months
        figures[-1] &= figures.sum() == 1
    return left.column + 2 + int(np.flatnonzero(figures)[-1])


def _below_headings(grid: Grid, axis: MonthAxis) -> MonthAxis:
    """The axis without any month that stands alone above the headings, which is a title."""
    others = np.delete(grid.kinds, axis.column, axis=1)
    first = ((axis.month > 0) & others.any(axis=1)).argmax()
    headings = np.flatnonzero(others[:first].any(axis=1))
    below = np.ones(len(others), bool)
    below[: headings.max(initial=-1) + 1] = False
    return replace(axis, year=axis.year * below, month=axis.month * below, day=axis.day * below)


def stacked_tables(grid: Grid, axis: MonthAxis) -> Iterator[tuple[Grid, MonthAxis]]:
    """A new row of headings among the months starts a new table."""
    dated = np.flatnonzero(axis.month)
    figures = (grid.kinds[span(dated)] == Kind.NUMBER).any(axis=0)
    figures[: (axis.column + 1) * grid.turned] = figures[axis.column] = False
    between = dated[0] + np.flatnonzero(axis.month[dated[0] : dated[-1]] == 0)
    codes, corners = grid.codes[between][:, figures], grid.codes[between, axis.column]
    kinds, years = grid.cells.kind[codes], grid.cells.year[codes] > 0
    headings = ((kinds == Kind.TEXT) | years).sum(axis=1)
    headings[((kinds == Kind.NUMBER) & ~years).any(axis=1) | grid.cells.matches(corners, keywords.REMARK)] = 0
    above = grid.codes[: dated[0]]
    wide = (2 * headings > figures.sum()) & (headings > 1) & (not grid.turned)
    same_corner = np.isin(corners, above[:, axis.column]) & ((corners > 0) | wide | years.any(axis=1))
    set_apart = np.diff(grid.rows)[between - 1] > 1
    varied = (codes != codes[:, :1]).any(axis=1) & ((corners > 0) | set_apart | (not grid.turned))
    full = (headings == figures.sum()) & (varied | (set_apart & (corners > 0)))
    titled = (corners > 0) & (axis.month[between - 1] == 0) & (2 * headings >= figures.sum())
    summary = grid.cells.matches(corners, keywords.SUMMARY) | (grid.cells.year[corners] > 0) & years.any(axis=1)
    starts = between[(headings > 0) & (same_corner | (full | titled) & ~summary)]
    check_limit(len(starts), MAX_TABLES * 100, "rows of headings")
    # The same headings again, straight after a month, are the top of a new page and not of a new table.
    cuts = {
        int(dated[np.searchsorted(dated, start) - 1]) + 1
        for start in starts
        if not (axis.month[start - 1] and (above == grid.codes[start]).all(axis=1).any())
    }
    check_limit(len(cuts), MAX_TABLES, "tables in a sheet")
    for start, stop in pairwise([0, *sorted(cuts), len(grid.rows)]):
        yield grid.part(slice(start, stop)), axis.part(slice(start, stop))
