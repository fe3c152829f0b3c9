"""The rows of a table that have no month: headings, totals, notes, and mistakes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from footfall.errors import DataError
from footfall.history.months import YEAR
from footfall.languages import Message
from footfall.reading import dates, keywords
from footfall.reading.axis import MonthAxis
from footfall.reading.delivery import ReadLog
from footfall.reading.grid import Grid, Kind, last_written, span
from footfall.settings.reading import Reading


def merged_months(grid: Grid, axis: MonthAxis) -> MonthAxis:
    """A month written once for several labelled rows, as a merged cell leaves it, holds for them all."""
    source = last_written((grid.codes[:, axis.column] > 0) | (axis.month > 0))
    open_rows = np.flatnonzero((source >= 0) & (axis.month[source] > 0) & (axis.month == 0))
    kinds = grid.kinds[open_rows]
    open_rows = open_rows[np.isin(kinds, (Kind.NUMBER, Kind.MISSING)).any(axis=1) & (kinds == Kind.TEXT).any(axis=1)]
    if len(open_rows) < 0.9 * np.count_nonzero(axis.month):
        return axis
    index = np.arange(len(source))
    index[open_rows] = source[open_rows]
    return replace(axis, year=axis.year[index], month=axis.month[index], day=axis.day[index])


def main_heading(grid: Grid, axis: MonthAxis) -> tuple[int | None, np.ndarray]:
    """The most varied row above the months, and for each column its cell in that row or else the nearest one above."""
    above = np.arange(axis.first)
    above = above[~(_counts(grid, above) & _summaries(grid, axis, above))]
    if not above.size:
        return None, np.zeros(len(grid.columns), np.int32)
    codes = grid.codes[above]
    different = np.diff(np.sort(codes * (grid.kinds[above] >= Kind.NUMBER)), prepend=0) > 0
    # A row led by "Unit", "Series ID" or "Released" describes the columns; it does not head them.
    fullness = different.sum(axis=1) - 2 * grid.cells.matches(codes[:, axis.column], keywords.DESCRIPTION)
    best = np.lexsort([above, (grid.kinds[above] == Kind.TEXT).sum(axis=1), fullness])[-1]
    nearest = codes[len(above) - 1 - (codes[::-1] > 0).argmax(axis=0), np.arange(codes.shape[1])]
    if not np.delete(codes[best], axis.column).any():
        return None, nearest
    return int(above[best]), np.where(codes[best] > 0, codes[best], nearest)


def heading_rows(grid: Grid, axis: MonthAxis, header: int | None, figures: np.ndarray, settings: Reading) -> np.ndarray:
    """Rows of headings. Turned, they are the file's columns of names, which may stand on either side of the months."""
    rows = np.flatnonzero(axis.month == 0)
    # A heading over a block of columns may start in the empty column that sets the block apart.
    before = np.setdiff1d(figures[1:] - 1, figures)
    before = before[~grid.codes[span(axis.month > 0)][:, before].any(axis=0)]
    rows = rows[grid.codes[rows][:, np.append(figures, before)].any(axis=1)]
    above, corners = rows < axis.first, grid.codes[rows, axis.column]
    kinds = grid.kinds[rows][:, figures]
    worded = (kinds == Kind.TEXT).sum(axis=1) > (kinds == Kind.NUMBER).sum(axis=1)
    plain = ~_counts(grid.part(columns=figures), rows)
    if not grid.turned:
        return np.asarray(
            rows[above & (worded | plain & ~grid.cells.matches(corners, keywords.TOTAL) | (rows == header))]
        )
    summary = _summaries(grid, axis, rows) & ~worded & ~(plain & grid.cells.matches(corners, keywords.YEAR))
    summary |= _sums(grid, axis, rows, figures) & ~worded
    naming = worded | grid.cells.matches(corners, f"{keywords.CODE}|{keywords.KEY}|{keywords.YEAR}") | above
    remarks = grid.cells.matches(corners, f"{keywords.NOTE}|{keywords.COUNTER}")
    remarks |= grid.cells.matches(corners, keywords.ISSUED) & ~names_in_lines(grid, grid.codes[rows][:, figures])
    usable = naming & ~summary & ~remarks
    return np.asarray(rows[usable | grid.cells.among(corners, settings.keys)])


def _sums(grid: Grid, axis: MonthAxis, rows: np.ndarray, figures: np.ndarray) -> np.ndarray:
    """Which of some rows are the sum of the first year's months, whatever their heading and wherever it stands."""
    values = grid.cells.approximate[grid.codes[:, figures[:200]]]
    total = np.nansum(values[np.flatnonzero(axis.month)[:YEAR]], axis=0)
    same = np.isclose(values[rows], total, rtol=1e-3, atol=0) & (total > 0)
    return np.asarray(2 * same.sum(axis=1) > max(np.count_nonzero(total), 2))


def names_in_lines(grid: Grid, lines: np.ndarray) -> np.ndarray:
    """Which lines hold several different words throughout, as "Source market" does and "Source" or "Updated" not."""
    worded = (grid.cells.kind == Kind.TEXT) & ~grid.cells.month
    return np.asarray((worded[lines].mean(axis=1) > 0.9) & (lines != lines[:, :1]).any(axis=1))


def refuse_overflow(grid: Grid, axis: MonthAxis, header: int | None, figures: np.ndarray) -> None:
    """An unquoted 1,234 among commas reads as 1 and 234, which makes its line too long."""
    top = axis.column if grid.turned else header
    if grid.fields is None or top is None:
        return
    upright, lines = (grid.turn(), figures) if grid.turned else (grid, np.flatnonzero(axis.month))
    expected = grid.fields[upright.rows[top]]
    long = grid.fields[upright.rows[lines]] > expected
    if long.any():
        numbers = upright.kinds[lines] == Kind.NUMBER
        usual = numbers[~long].sum(axis=1).max(initial=0) or len(upright.columns)
        long &= numbers[:, upright.columns >= expected].any(axis=1) | (numbers.sum(axis=1) > usual)
    if long.any():
        raise DataError(Message("error.overflow", row=upright.rows[lines[long][0]] + 1, delimiter=repr(grid.delimiter)))


def leave_out_undated(grid: Grid, axis: MonthAxis, headers: np.ndarray, figures: np.ndarray, log: ReadLog) -> None:
    """Rows with figures but no month are totals and the like, unless a month seems to be mistyped."""
    dated = np.flatnonzero(axis.month)
    rows = np.setdiff1d(np.flatnonzero(axis.month == 0), headers)
    counted = (grid.kinds[rows][:, figures] == Kind.NUMBER).any(axis=1)
    strays, notes = rows[counted], rows[~counted]
    labels = grid.codes[strays, axis.column]
    after = np.searchsorted(dated, strays)
    months = np.pad(axis.month[dated], 1)
    in_gap = np.isin((months[after + 1] - months[after]) % YEAR, (2, 10)) & (after > 0) & (after < len(dated))
    which, texts = grid.cells.labels(labels)
    present = {divmod(int(month), 13) for month in pd.unique(13 * axis.year + axis.month)}
    mistyped = [dates.mistyped(text, grid.cells.names, present) for text in texts[:1000]] + [False] * len(texts)
    suspect = (in_gap | np.array(mistyped, bool)[which]) & ~_summaries(grid, axis, strays)
    suspect &= ~grid.cells.matches(labels, keywords.PERHAPS_DERIVED)
    if suspect.any():
        raise DataError(Message("error.not_a_month", cell=grid.show(strays[suspect][0], axis.column)))
    for kept, why in [(strays, "no_month"), (notes, "titles")]:
        kept = kept[grid.codes[kept].any(axis=1)]
        if kept.size:
            codes = grid.codes[kept]
            first = codes[np.arange(len(kept)), (codes > 0).argmax(axis=1)]
            log.leave_out(grid.lines(kept, np.where(codes[:, axis.column] > 0, codes[:, axis.column], first)), why)


def _counts(grid: Grid, rows: np.ndarray) -> np.ndarray:
    """Whether each of some rows holds a number that is not a year."""
    codes = grid.codes[rows]
    return np.asarray(((grid.cells.kind[codes] == Kind.NUMBER) & (grid.cells.year[codes] == 0)).any(axis=1))


def _summaries(grid: Grid, axis: MonthAxis, rows: np.ndarray) -> np.ndarray:
    labels = grid.codes[rows, axis.column]
    cells = grid.cells
    return np.asarray((cells.year[labels] > 0) | cells.matches(labels, f"{keywords.SUMMARY}|{keywords.DERIVED}"))
