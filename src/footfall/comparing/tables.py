"""A file as a table with a column of times. Monthly figures go to footfall.reading, which knows their many layouts."""

from typing import Any

import numpy as np
import pandas as pd

from footfall.comparing import times
from footfall.errors import DataError
from footfall.reading import Source, dates, grids, load, parse, words
from footfall.reading.delivery import Account, listed, places, quoted
from footfall.reading.grid import Grid, Kind
from footfall.reading.names import JOIN
from footfall.reading.numbers import MARKS, decimal_mark
from footfall.settings.comparing import Comparing

TIME = "time"
TOP = 30  # rows in which a heading is looked for
TIMES_IN_A_MONTH = 3  # a monthly table may mix the 1st, the 30th and the last day


def read_table(source: Source, **settings: Any) -> pd.DataFrame:
    """A file's columns beside one named `time`. Monthly figures come as a column for each series."""
    return table_of(source, Comparing.of(**settings), Account())[0]


def table_of(source: Source, settings: Comparing, account: Account) -> tuple[pd.DataFrame, bool]:
    """The table, and whether it is a plain one, whose columns have yet to be told apart."""
    data, name = load(source)
    if not settings.sum_days:
        own = Account()
        try:
            found = {grid.sheet: _plain(grid, settings, own) for grid in grids(data, settings, own)}
            tables = {sheet: table for sheet, table in found.items() if table is not None}
            if len({tuple(table) for table in tables.values()}) > 1 or (len(tables) > 1 and not settings.sheet):
                raise DataError(
                    f"Several sheets hold figures: {listed(map(repr, tables))}. Choose one with --sheet, "
                    "or join sheets that have the same headings with --sheet '*'."
                )
        except DataError as error:
            raise DataError(f"{name}: {error}") from None
        if tables:
            account.add(own)
            return pd.concat(tables.values(), ignore_index=True), True
    return _monthly(data, name, settings, account), False


def _monthly(data: bytes, name: str, settings: Comparing, account: Account) -> pd.DataFrame:
    drivers = (*settings.known, *settings.observed)
    columns = (*(settings.columns or ["*"]), *drivers) if drivers else settings.columns
    try:
        delivery = parse(data, name, settings.model_copy(update={"columns": columns}))
    except DataError as error:
        finer = " For days or hours, give a column of times such as 2024-01-31 14:30." * ("No months" in str(error))
        raise DataError(f"{error}{finer}") from None
    account.add(Account(list(delivery.notes), list(delivery.left_out)))
    table = delivery.table.astype({"series": "str"})
    if (twice := table.duplicated(["series", "month"])).any():
        row = table[twice].iloc[0]
        raise DataError(
            f"{name}: {quoted(row.series)} has a second value for {row.month:%Y-%m} ({places(table[twice][:1])[0]}). "
            "Remove one, or name the columns that tell series apart with --keys."
        )
    wide = table.pivot(index="month", columns="series", values="value")[table.series.unique()]
    # "China / flights" is the column flights of the series China.
    if drivers and all(JOIN in name for name in wide):
        wide.columns = pd.MultiIndex.from_tuples([name.rpartition(JOIN)[::2] for name in wide], names=["series", None])
        return wide.stack("series").rename_axis([TIME, "series"]).reset_index()
    return wide.rename(columns={TIME: f"{TIME} (2)"}).rename_axis(index=TIME, columns=None).reset_index()


def _plain(grid: Grid, settings: Comparing, account: Account) -> pd.DataFrame | None:
    """None, unless the sheet's rows are less than a month apart."""
    if not grid.codes.size or not (found := _days(grid, settings)):
        return None
    grid, days, used = found
    figures = np.delete(grid.kinds == Kind.NUMBER, used, axis=1).any(axis=1)
    rows = np.array(days.notna().any(axis=1))
    if not (rows & figures).any():
        return None
    rows[: np.flatnonzero(~rows[: (rows & figures).argmax()]).max(initial=0)] = False  # a title may hold a date
    first, body, days = int(rows.argmax()), grid.part(rows), days[rows].reset_index(drop=True)
    headings = _headings(grid, first, used[0])
    clock, timed = times.clock(body, used[0], headings)
    orders = [settings.date_order] if settings.date_order else times.likeliest(days)
    if any(_is_monthly(days[order] + clock) for order in orders):
        return None
    if len(orders) > 1:
        row = int((days[orders[0]] != days[orders[1]]).argmax())
        raise DataError(
            f"{body.show(row, used[0])} could be {days[orders[0]][row]:%d %B %Y} or {days[orders[1]][row]:%d %B %Y}. "
            f"Say which with --date-order {orders[0]} or --date-order {orders[1]}."
        )
    undated = figures & (np.arange(len(rows)) > first)
    undated[rows] = days[orders[0]].isna()
    _leave_undated(grid, undated, first, used[0], account)
    if not all(days[order].equals(days[orders[0]]) for order in days):
        account.notes.append(f"Dates were read {times.SPELT[orders[0]]}.")
    others = np.setdiff1d(np.arange(len(headings)), used + timed)
    columns = _columns(body.part(columns=others), settings)
    return pd.DataFrame(
        {TIME: days[orders[0]] + clock} | dict(zip(np.array(headings)[others].tolist(), columns, strict=True))
    )


def _days(grid: Grid, settings: Comparing) -> tuple[Grid, pd.DataFrame, list[int]] | None:
    """Each row's day in each order, and the columns that give it: dates, or else a year, a month and a day."""
    top = grid.codes[:TOP]
    counts = grid.cells.month[grid.codes].sum(axis=0)
    if settings.month_column:
        named = grid.cells.among(top.ravel(), (settings.month_column,)).reshape(top.shape)
        candidates = np.flatnonzero(named.any(axis=0))
    else:
        candidates = np.flatnonzero((counts > counts.max() / 2) | grid.cells.say(top, times.WHEN).any(axis=0))
    read = {column: times.readings(times.filled_down(grid, column), column) for column in candidates[:5].tolist()}
    # The column with most days is when things happened; another may say when the file was made.
    column = max(read, key=lambda column: read[column].nunique().max(), default=None)
    if column is not None and read[column].nunique().max() > 1:
        return times.filled_down(grid, column), read[column], [column]
    found = [grid.cells.say(top, part).any(axis=0) for part in (words.YEAR + "|^year$", words.MONTH, words.DAY)]
    used = [int(columns.argmax()) for columns in found if columns.any()]
    if len(set(used)) < 3:
        return None
    days = times.assembled(*np.nan_to_num(grid.cells.rough[grid.codes[:, used]], posinf=0, neginf=0).clip(0, 9999).T)
    return grid, pd.DataFrame(dict.fromkeys(dates.ORDERS, days)), used


def _is_monthly(moments: pd.Series) -> bool:
    distinct = moments.dropna().drop_duplicates()
    return 0 < len(distinct) <= TIMES_IN_A_MONTH * distinct.dt.to_period("M").nunique()


def _headings(grid: Grid, first: int, column: int) -> list[str]:
    """From the fullest of the two rows above the figures, as the nearer may hold units."""
    above = [row for row in (first - 1, first - 2) if row >= 0]
    row = max(above, key=lambda row: (np.count_nonzero(grid.codes[row]), bool(grid.codes[row, column])), default=None)
    headings: dict[str, None] = {TIME: None}
    for at, place in enumerate(grid.columns + 1):
        name = "" if row is None else grid.cells[grid.codes[row, at]]
        headings[f"{name} ({place})" if name in headings else name or f"column {place}"] = None
    return list(headings)[1:]


def _leave_undated(grid: Grid, undated: np.ndarray, first: int, column: int, account: Account) -> None:
    """Totals and repeated headings have no date. Any other row of figures without one is a slip."""
    rows = np.flatnonzero(undated)
    summary = grid.cells.say(grid.codes[rows], words.SUMMARY).any(axis=1)
    heading = np.isin(grid.codes[rows, column], grid.codes[:first, column]) & (grid.codes[rows, column] > 0)
    for row in rows[~summary & ~heading][:1]:
        raise DataError(f"{grid.show(row, column)} is not a date like the others. Correct it, or remove its row.")
    if summary.any():
        account.leave(grid.lines(rows[summary], grid.codes[rows[summary], column]), "totals or averages")


def _columns(body: Grid, settings: Comparing) -> list[np.ndarray]:
    """Numbers as numbers. Any text stays, so that a column is refused for it only if the column is used."""
    numbers, texts = body.kinds == Kind.NUMBER, body.kinds == Kind.TEXT
    numeric = numbers.sum(axis=0) > texts.sum(axis=0)
    rows, places = np.nonzero(numbers & numeric)
    values = body.cells.values[:, body.codes[rows, places]]
    mark = settings.decimal or decimal_mark(values, places, body.delimiter, lambda at: body.show(rows[at], places[at]))
    worth = body.cells.values[MARKS.index(mark or ".")]
    columns = []
    for at, codes in enumerate(body.codes.T):
        column = worth[codes]
        if (written := texts[:, at] | (numbers[:, at] & (np.isnan(column) | ~numeric[at]))).any():
            column = column.astype(object)
            column[written] = body.cells.text.take(codes[written]).to_pylist()
        columns.append(column)
    return columns
