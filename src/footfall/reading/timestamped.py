"""A table with headings above and a row for each time, which is how figures come that are not monthly."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from footfall.errors import DataError
from footfall.reading import keywords, times
from footfall.reading.days import MAX_DAYS_IF_MONTHLY
from footfall.reading.delivery import ReadLog, listed
from footfall.reading.grid import Grid, Kind
from footfall.settings.reading import Reading

TIME = "time"


def read_timestamped(sheets: Sequence[Grid], settings: Reading, log: ReadLog, coarse: bool) -> pd.DataFrame | None:
    """The columns beside one named `time`. None if times are a month or more apart, unless `coarse` allows that."""
    found = {grid.sheet: _table(grid, settings, log, coarse) for grid in sheets if grid.codes.size}
    tables = {sheet: table for sheet, table in found.items() if table is not None}
    if len({tuple(table) for table in tables.values()}) > 1 or (len(tables) > 1 and not settings.sheet):
        raise DataError(
            f"Several sheets hold figures: {listed(map(repr, tables))}. Choose one with --sheet, "
            "or join sheets that have the same headings with --sheet '*'."
        )
    return pd.concat(tables.values(), ignore_index=True) if tables else None


def _table(grid: Grid, settings: Reading, log: ReadLog, coarse: bool) -> pd.DataFrame | None:
    periods = times.numbered_periods(grid) if coarse else None
    if not (found := periods or times.calendar_dates(grid, settings.month_column)):
        return None
    grid, days, used = found.grid, found.days, found.columns
    figures = np.delete(grid.kinds == Kind.NUMBER, used, axis=1).any(axis=1)
    rows = np.array(days.notna().any(axis=1))
    if not (rows & figures).any():
        return None
    rows[: np.flatnonzero(~rows[: (rows & figures).argmax()]).max(initial=0)] = False  # a title may hold a date
    first, body, days = int(rows.argmax()), grid.part(rows), days[rows].reset_index(drop=True)
    headings = _headings(grid, first, used[0])
    clock, timed = times.time_of_day(body, used[0], headings)
    orders = [settings.date_order] if settings.date_order else times.likeliest_orders(days)
    if not coarse and any(_is_monthly(days[order] + clock) for order in orders):
        return None
    if len(orders) > 1:
        row = int((days[orders[0]] != days[orders[1]]).argmax())
        raise DataError(
            f"{body.show(row, used[0])} could be {days[orders[0]][row]:%d %B %Y} or {days[orders[1]][row]:%d %B %Y}. "
            f"Say which with --date-order {orders[0]} or --date-order {orders[1]}."
        )
    undated = figures & (np.arange(len(rows)) > first)
    undated[rows] = days[orders[0]].isna()
    _leave_undated(grid, undated, first, used[0], log)
    if not all(days[order].equals(days[orders[0]]) for order in days):
        log.note(orders[0])
    others = np.setdiff1d(np.arange(len(headings)), used + timed)
    columns = _columns(body.part(columns=others), settings.decimal)
    return pd.DataFrame(
        {TIME: days[orders[0]] + clock} | dict(zip(np.array(headings)[others].tolist(), columns, strict=True))
    )


def _is_monthly(moments: pd.Series) -> bool:
    distinct = moments.dropna().drop_duplicates()
    return 0 < len(distinct) <= MAX_DAYS_IF_MONTHLY * distinct.dt.to_period("M").nunique()


def _headings(grid: Grid, first: int, column: int) -> list[str]:
    """From the fullest of the two rows above the figures, as the nearer may hold units."""
    above = [row for row in (first - 1, first - 2) if row >= 0]
    row = max(above, key=lambda row: (np.count_nonzero(grid.codes[row]), bool(grid.codes[row, column])), default=None)
    headings: dict[str, None] = {TIME: None}
    for at, place in enumerate(grid.columns + 1):
        name = "" if row is None else grid.cells[grid.codes[row, at]]
        headings[f"{name} ({place})" if name in headings else name or f"column {place}"] = None
    return list(headings)[1:]


def _leave_undated(grid: Grid, undated: np.ndarray, first: int, column: int, log: ReadLog) -> None:
    """Totals and repeated headings have no date. Any other row of figures without one is a slip."""
    rows = np.flatnonzero(undated)
    summary = grid.cells.matches(grid.codes[rows], keywords.SUMMARY).any(axis=1)
    heading = np.isin(grid.codes[rows, column], grid.codes[:first, column]) & (grid.codes[rows, column] > 0)
    for row in rows[~summary & ~heading][:1]:
        raise DataError(f"{grid.show(row, column)} is not a date like the others. Correct it, or remove its row.")
    if summary.any():
        log.leave_out(grid.lines(rows[summary], grid.codes[rows[summary], column]), "summaries")


def _columns(body: Grid, decimal: str | None) -> list[np.ndarray]:
    """Numbers as numbers. Any text stays, so that a column is refused for it only if the column is used."""
    numbers, texts = body.kinds == Kind.NUMBER, body.kinds == Kind.TEXT
    numeric = numbers.sum(axis=0) > texts.sum(axis=0)
    values, _ = body.numbers(numbers & numeric, decimal)
    columns, kept = list(values.T), texts | (numbers & (np.isnan(values) | ~numeric))
    for at in np.flatnonzero(kept.any(axis=0)):
        columns[at] = columns[at].astype(object)
        columns[at][kept[:, at]] = body.cells.text.take(body.codes[kept[:, at], at]).to_pylist()
    return columns
