"""Cutting a sheet into tables, each with one line of months and one set of headings."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from footfall.reading import dates, keywords
from footfall.reading.axis import MonthAxis, find_axes
from footfall.reading.delivery import NoMonthsError, NoTableError
from footfall.reading.embedded_months import months_from_headings, months_from_sections
from footfall.reading.grid import Grid, Kind, span
from footfall.reading.limits import MAX_TABLES, check_limit
from footfall.settings.reading import Reading


def split_tables(sheet: Grid, settings: Reading) -> list[tuple[Grid, MonthAxis]]:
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
        found += _stacked(part, _below_headings(part, axis.part(slice(None), start)))
    return found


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


def _stacked(grid: Grid, axis: MonthAxis) -> Iterator[tuple[Grid, MonthAxis]]:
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


def single_month_tables(sheet: Grid, _: Reading) -> list[tuple[Grid, MonthAxis]]:
    """A list of series with no line of months, whose month is the sheet's name or is in its title."""
    rows = (sheet.kinds == Kind.NUMBER).any(axis=1) & (sheet.kinds == Kind.TEXT).any(axis=1)
    rows &= np.cumsum(((sheet.kinds == Kind.NUMBER) & (sheet.cells.year[sheet.codes] == 0)).any(axis=1)) > 0
    if not rows.any():
        raise NoTableError
    top = sheet.codes[: rows.argmax()][:20]
    below = sheet.codes[max(rows.argmax() - 1, 0) :]
    periods = sheet.cells.matches(below, keywords.SUMMARY) & ~sheet.cells.matches(below, keywords.TOTAL)
    if periods.sum() > 1:
        raise NoTableError  # it is a table of quarters, whatever month its title mentions
    latest = sheet.cells.year[below[:1]].max()  # of the years that head its columns
    for texts in ([sheet.sheet or ""], [sheet.cells[code] for code in top[top > 0][:50]]):
        found = set().union(*map(_months_in, texts))
        if len(found) == 1 and not (month := found.pop()).day:
            if latest and (latest != month.year or keywords.matches(texts, keywords.UP_TO).any()):
                break  # it is a table of years
            years, months = _retitled(sheet, rows, month)
            codes = np.pad(sheet.codes, [(0, 0), (1, 0)])
            grid = Grid(sheet.cells, codes, sheet.rows, np.append(-1, sheet.columns), sheet.sheet, sheet.delimiter)
            return list(_stacked(grid, MonthAxis(0, years * (not latest), months, rows * 0)))
    raise NoTableError


def _retitled(sheet: Grid, rows: np.ndarray, first: dates.Date) -> np.ndarray:
    """The year and month of each row of figures: a title further down may begin another month."""
    found = np.tile(first[:2], (len(rows), 1))
    titles = np.flatnonzero((np.count_nonzero(sheet.codes, axis=1) == 1) & (rows.cumsum() > 0))
    titles = titles[sheet.cells.matches(sheet.codes[titles].max(axis=1), r"(?:19|20)\d\d")]
    check_limit(len(titles), MAX_TABLES, "tables in a sheet")
    for row in titles:
        if len(months := _months_in(sheet.cells[sheet.codes[row].max()])) == 1 and not (month := months.pop()).day:
            found[row:] = month[:2]
    return np.asarray(found.T * rows)


def _months_in(text: str) -> set[dates.Date]:
    """The months that a title names with their years. A range, or a date with its day, gives more than a month."""
    if keywords.matches([text], f"{keywords.ISSUED}|{keywords.SEVERAL_MONTHS}")[0]:
        return set()
    plain = re.sub(r"(?<=[\u0e01-\u0e4e])\.", "", dates.folded(text[:200]))  # Thai abbreviates with points inside
    tokens = re.findall(rf"\d{{4}}[年년] ?\d\d?[月월](?:\d\d?日)?|\d+(?:[-/.]\d+)*|{dates.WORD.pattern}", plain)
    tokens = [token for token in tokens if not dates.year(token).split]  # 2010-11 may be a financial year
    phrases = [" ".join(tokens[start : start + size]) for size in (1, 2, 3) for start in range(len(tokens))]
    names = dates.month_names([token for token in tokens if len(token) > 3 or not token.isascii()])
    found = {reading[0] for phrase in phrases if (reading := dates.dates(phrase, names))}
    full = {date for date in found if date.year and str(date.year) in tokens + re.findall(r"\d{4}", text)}
    return full | {date for date in found if full and date.month not in {other.month for other in full}}
