"""One table's figures, each with its series, its month and its place."""

from dataclasses import replace

import numpy as np
import pandas as pd

from footfall.errors import DataError
from footfall.reading import words
from footfall.reading.axis import Axis
from footfall.reading.choosing import EVERYTHING, Side, chosen, refuse_rates
from footfall.reading.days import days_above, has_days, refuse_days, summed
from footfall.reading.delivery import (
    NO_FIGURES,
    ONLY_COMPARED,
    Account,
    NoTableError,
    NotMonthlyError,
    Part,
    listed,
    quoted,
)
from footfall.reading.grid import Grid, Kind, picked
from footfall.reading.labels import above, beside
from footfall.reading.layout import Layout, lay_out
from footfall.reading.limits import MAX_ROWS, within
from footfall.reading.names import Level, groups, identity, joined, telling
from footfall.reading.years import find_years
from footfall.settings.reading import Reading


def read_table(grid: Grid, axis: Axis, settings: Reading, account: Account, alone: bool) -> Part:
    layout = lay_out(grid, axis, settings, account)
    axis, titles = layout.axis, _titles(layout)
    if words.says([axis.heading], words.SEVERAL_MONTHS + "$")[0]:
        raise NoTableError(f"Figures under {quoted(axis.heading)} cover several months. Export each month's own.")
    sheet = [grid.sheet] if grid.sheet else []
    years, headings = find_years(layout, above(layout), sheet + titles if alone else titles + sheet, settings)
    months = 12 * years.rows.astype(np.int32) + axis.month[layout.rows] - 1
    days, headings = days_above(headings, len(layout.figures), settings.sum_days and not axis.day.max() > 1)
    rows = Side(layout.rows, months, axis.day[layout.rows] * (not days.any()), beside(layout))
    columns = Side(layout.figures, 12 * years.columns, days, headings)[(days > 0) | (not days.any())]
    daily = settings.sum_days and (days.any() or has_days(rows.time, rows.day))
    if not daily:
        refuse_days(rows.time, rows.day)
        refuse_days(columns.time, columns.day)

    rows, columns = chosen(layout, rows, columns, settings, account)
    moments = grid.codes[rows.positions, axis.column].astype(np.int64) * 32 + rows.day if daily else rows.day
    clock = groups([rows.time, moments], len(moments)) if daily else rows.time
    keys = _keys(rows, clock, settings.keys * (not grid.turned), account)
    heads = _keys(columns, columns.time * 32 + columns.day, settings.keys * grid.turned, account)

    account.shared += [level.labels[level.ids[0]] for level in rows.levels + columns.levels if level.everywhere]

    block = grid.part(rows.positions, columns.positions)
    values = _values(block, settings, account)
    taken = ~np.isnan(values)
    if not taken.any():
        raise NoTableError(NO_FIGURES)
    within(int(taken.sum()), MAX_ROWS, "figures")
    values = values.T[taken.T]
    months = picked(taken, rows.time, True) + picked(taken, columns.time.astype(np.int32), False)
    names = _names(block, taken, keys, heads, settings)
    places = block.places(taken, whole_rows=len(block.columns) == 1 and not grid.turned)
    series = pd.Categorical.from_codes(names.ids, names.labels)
    figures = pd.DataFrame({"series": series, "month": months, "value": values, **places}, copy=False)
    if daily:
        day = picked(taken, rows.day, True) + picked(taken, columns.day, False)
        figures = summed(figures.assign(day=day, moment=picked(taken, moments, True)), account)
    _refuse_quarters(months)
    if not settings.columns:
        refuse_rates(figures)
    account.notes += _notes(layout, years.source, [level.title for level in keys + heads if level.title])
    return Part(figures, tuple(titles))


def _titles(layout: Layout) -> list[str]:
    """The texts above the table as the file has it, the nearest first."""
    grid, axis = layout.grid, layout.axis
    if grid.turned:
        codes = grid.codes[:, : axis.column + 1].T.copy()
        codes[-1, layout.rows[0] :] = 0
    else:
        codes = grid.codes[: layout.rows[0]].copy()
        if layout.header is not None:
            codes[layout.header, layout.figures] = 0
    codes = codes[::-1][:50]
    return [grid.cells[code] for code in pd.unique(codes[codes > 0])[:100]]


def _keys(side: Side, time: np.ndarray, asked: tuple[str, ...], account: Account) -> list[Level]:
    titled = {identity(level.title): level for level in side.levels if level.title}
    for name in asked:
        if identity(name) not in titled:
            offered = listed(quoted(level.title) for level in titled.values()) or "the headings of the names"
            raise DataError(f"No column is headed {quoted(name)}. Give --keys (the setting keys) some of {offered}.")
    used = [titled[identity(name)] for name in asked] or telling(side.levels, time)
    if unused := [
        quoted(level.title)
        for level in titled.values()
        if level.ids.any() and all(level is not other for other in used)
    ]:
        account.leave(f"the labels under {listed(unused)}", "not needed to tell series apart; see --keys")
    return used


def _values(block: Grid, settings: Reading, account: Account) -> np.ndarray:
    cells, codes, kinds = block.cells, block.codes, block.kinds

    def first(mask: np.ndarray) -> str:
        return block.show(*divmod(int(mask.argmax()), mask.shape[1]))

    texts = pd.unique(codes[kinds == Kind.TEXT])
    if (garbled := texts[cells.say(texts, r"\pN")]).size:
        raise DataError(f"{first(np.isin(codes, garbled))} is not a number. Correct it, or leave the cell empty.")
    if (marks := codes[(kinds == Kind.TEXT) | (kinds == Kind.MISSING)]).size:
        shown = listed(dict.fromkeys(quoted(cells[code]) for code in pd.unique(marks)[:20]))
        account.leave(f"{marks.size:,} cell{'s' * (marks.size > 1)} with {shown}", "missing, which is not zero")

    numbers = kinds == Kind.NUMBER
    values, mark = block.numbers(numbers, settings.decimal)
    if (unfit := np.isnan(values) & numbers).any():
        raise DataError(f"{first(unfit)} does not have the decimal mark {mark!r}. Correct it, or --decimal.")
    if mark:
        account.notes.append(f"The decimal mark is {mark!r}.")
    return np.asarray(values)


def _names(grid: Grid, taken: np.ndarray, keys: list[Level], heads: list[Level], settings: Reading) -> Level:
    """The name of each figure: what the file has beside it, then what it has above it."""
    if not grid.turned and all(level.distinct == 1 for level in heads):  # one measure, whose heading adds little
        wanted = not keys or settings.columns == EVERYTHING
        heads = [level for level in heads if wanted and not level.say(words.GENERIC).any()]
    lines = [(joined(levels, len(levels[0].ids)), levels is keys) for levels in (keys, heads) if levels]
    sides = [replace(line, ids=picked(taken, line.ids, of_rows)) for line, of_rows in lines][
        :: -1 if grid.turned else 1
    ]
    if sides and sides[0].distinct > 1 and not sides[0].ids.all():
        column, row = np.argwhere(taken.T)[sides[0].ids.argmin()]
        raise DataError(f"The figure {grid.show(row, column)} has no series name. Write one.")
    return sides[0] if len(sides) == 1 else joined(sides, int(taken.sum()))


def _refuse_quarters(months: np.ndarray) -> None:
    distinct = np.sort(pd.unique(months))
    if len(distinct) > 3 and (step := np.gcd.reduce(np.diff(distinct))) in (3, 6, 12):
        raise NotMonthlyError(f"Its dates are {step} months apart, so it is not monthly. {ONLY_COMPARED}")


def _notes(layout: Layout, years: str, keys: list[str]) -> list[str]:
    grid, axis = layout.grid, layout.axis
    if grid.columns[axis.column] < 0:
        notes = ["The month is that of the title or of the sheet's name."]
    else:
        line = replace(grid, sheet=None).lines(np.array([axis.column]), np.array([0]), rows=False)
        notes = [f"Months run {'across' if grid.turned else 'down'} {line}."]
    notes += [f"Dates are in the order {axis.order}."] * bool(axis.order)
    notes += [f"Their years come from {years}."] * bool(years)
    return notes + [f"Series are named by {listed(map(quoted, keys))}."] * bool(keys)
