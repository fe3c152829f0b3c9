"""One table's figures, each with its series, its month and its place."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from footfall.errors import DataError
from footfall.history import matching
from footfall.reading import words
from footfall.reading.axis import Axis
from footfall.reading.days import refuse_days, summed
from footfall.reading.delivery import NO_FIGURES, Account, NoTableError, Part, listed, quoted
from footfall.reading.grid import Grid, Kind
from footfall.reading.labels import above, beside
from footfall.reading.layout import Layout, lay_out
from footfall.reading.limits import MAX_ROWS, within
from footfall.reading.names import Level, identity, joined, telling
from footfall.reading.numbers import MARKS, decimal_mark
from footfall.reading.years import find_years
from footfall.settings.reading import Reading

EVERYTHING = ("*",)


@dataclass(frozen=True)
class Side:
    """The rows of figures or the columns: where they are in the grid, their share of the month, and their labels."""

    positions: np.ndarray
    time: np.ndarray
    levels: list[Level]

    def __getitem__(self, kept: np.ndarray) -> "Side":
        return Side(self.positions[kept], self.time[kept], [level[kept] for level in self.levels])


def read_table(grid: Grid, axis: Axis, settings: Reading, account: Account, alone: bool) -> Part:
    layout = lay_out(grid, axis, settings, account)
    axis, titles = layout.axis, _titles(layout)
    sheet = [grid.sheet] if grid.sheet else []
    years, headings = find_years(layout, above(layout), sheet + titles if alone else titles + sheet, settings)
    rows = Side(layout.rows, 12 * years.rows.astype(np.int64) + axis.month[layout.rows] - 1, beside(layout))
    columns = Side(layout.figures, 12 * years.columns, headings)
    daily = settings.sum_days and _has_days(rows.time, axis.day[rows.positions])
    if not daily:
        refuse_days(rows.time, axis.day[rows.positions])

    columns = _leave(grid, layout, columns, columns.time < 0, account, "it has no single year")
    columns = _headed(layout, columns, account)
    rows, columns = _chosen(layout, rows, columns, settings, account)
    moments = grid.codes[rows.positions, axis.column].astype(np.int64) * 32 + axis.day[rows.positions]
    clock = pd.factorize(rows.time << 40 | moments)[0] if daily else rows.time
    keys = _keys(grid, rows, clock, settings.keys * (not grid.turned), account)
    heads = _keys(grid, columns, columns.time, settings.keys * grid.turned, account)

    values = _values(grid, rows.positions, columns.positions, settings, account)
    across, down = np.nonzero(~np.isnan(values.T))
    if not len(down):
        raise NoTableError(NO_FIGURES)
    within(len(down), MAX_ROWS, "figures")
    months = rows.time[down] + columns.time[across]
    at = rows.positions[down], columns.positions[across]
    names = _names(grid, keys, heads, down, across, at, settings)
    figures = pd.DataFrame(
        {
            "series": pd.Categorical.from_codes(names.ids, names.labels),
            "month": months,
            "value": values[down, across],
            "place": pd.array(grid.places(*at, len(columns.positions) == 1 and not grid.turned), "str"),
        }
    )
    if daily:
        figures = summed(figures.assign(day=axis.day[at[0]], moment=moments[down]), account)
    _refuse_quarters(months)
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


def _has_days(months: np.ndarray, days: np.ndarray) -> bool:
    """A monthly file is still read as such when days are to be summed, since the setting outlives one file."""
    edges = (days <= 1) | (days >= 28)
    distinct = len(pd.unique(months * 32 + days))
    several = distinct > len(pd.unique(months))
    return bool(days.all() and (several or distinct == 1 or (distinct == 2 and not edges.all())))


def _leave(grid: Grid, layout: Layout, columns: Side, out: np.ndarray, account: Account, why: str) -> Side:
    if out.any():
        gone = columns.positions[out]
        account.leave(grid.lines(gone, layout.titles[gone], rows=False), why)
    return columns[~out] if out.any() else columns


def _headed(layout: Layout, columns: Side, account: Account) -> Side:
    grid = layout.grid
    bare = ~grid.codes[layout.headers][:, columns.positions].any(axis=0)
    if len(bare) > 1 and bare.all():
        where = grid.lines(columns.positions, columns.positions * 0, rows=False)
        raise DataError(f"Nothing names the figures in {where}. Give each a heading.")
    return _leave(grid, layout, columns, bare & (len(bare) > 1), account, "it has no heading")


def _chosen(layout: Layout, rows: Side, columns: Side, settings: Reading, account: Account) -> tuple[Side, Side]:
    """The figures asked for, or else all that are counts in their own right."""
    grid = layout.grid
    if settings.columns == EVERYTHING:
        return rows, columns
    if settings.columns:
        across, down = (_matches(side, settings.columns) for side in (columns, rows))
        found = {identity(label) for side in (columns, rows) for level in side.levels for label in level.labels}
        for pattern in settings.columns:
            if not matching([identity(pattern)], list(found)):
                offered = listed((quoted(grid.cells[code]) for code in layout.titles[columns.positions]), shown=20)
                raise NoTableError(
                    f"No figures are headed {quoted(pattern)}. Give --columns (the setting columns) some of {offered}."
                )
        columns = _leave(grid, layout, columns, ~across & across.any(), account, "not asked for with --columns")
        return rows if across.any() else rows[down], columns

    own_format = grid.cells.say(layout.titles[layout.labels], words.KEY).any()
    pattern = words.VALUE + "|^value$" * bool(own_format)
    value = grid.cells.say(layout.titles[columns.positions], pattern) & (not grid.turned)
    columns = _leave(grid, layout, columns, ~value & value.any(), account, "beside a column of values; see --columns")
    block = grid.codes[rows.positions][:, columns.positions]
    why = "rates, shares or running totals; name them with --columns to read them"
    across, down = _derived(grid, columns, block.T)[0], _derived(grid, rows, block)
    if across.all() or down[0].all():
        raise NoTableError(f"It holds only {why}.")
    if down[0].any():
        account.leave("the figures labelled " + listed(map(quoted, down[1])), why)
    return rows[~down[0]] if down[0].any() else rows, _leave(grid, layout, columns, across, account, why)


def _matches(side: Side, patterns: tuple[str, ...]) -> np.ndarray:
    found = np.zeros(len(side.positions), bool)
    for level in side.levels:
        labels = [identity(label) for label in level.labels]
        picked = set(matching(map(identity, patterns), labels)) - {""}
        found |= np.array([label in picked for label in labels])[level.ids]
    return found


def _derived(grid: Grid, side: Side, block: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Items that are computed from other figures, as their labels or their per cent signs show; and those labels."""
    cells, labels = grid.cells, []
    percent = cells.percent[block]
    found = percent.any(axis=1) & (2 * percent.sum(axis=1) > (cells.kind[block] == Kind.NUMBER).sum(axis=1))
    needed = telling(side.levels, side.time) if len(side.levels) > 1 else []
    for level in side.levels:
        if not (level.full or any(level is other for other in needed)):
            continue  # a footnote, whose words would otherwise be carried to everything after it
        sure = words.says(level.labels, f"{words.DERIVED}|{words.OPENS_DERIVED}")
        perhaps = words.says(level.labels, words.PERHAPS_DERIVED)
        if perhaps.any():
            values = cells.rough[block]
            tests = (values < 0) | (values % 1 > 0), values > 200
            uncountable, large = (np.bincount(level.ids, test.any(axis=1), len(perhaps)) > 0 for test in tests)
            sure |= perhaps & (uncountable | ~large)
        if not level.naming:  # it may be a title, which speaks of the whole table
            sure &= ~words.says(level.labels, "[:：]|.{40}") & (level.distinct > 1)
        found |= sure[level.ids]
        labels += [label for label, derived in zip(level.labels, sure, strict=True) if derived]
    return found, labels or ["%"]


def _keys(grid: Grid, side: Side, time: np.ndarray, asked: tuple[str, ...], account: Account) -> list[Level]:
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


def _values(grid: Grid, rows: np.ndarray, columns: np.ndarray, settings: Reading, account: Account) -> np.ndarray:
    cells, codes = grid.cells, grid.codes[rows][:, columns]
    kinds = cells.kind[codes]

    def first(mask: np.ndarray) -> str:
        row, column = np.unravel_index(mask.argmax(), mask.shape)
        return grid.show(rows[row], columns[column])

    texts = pd.unique(codes[kinds == Kind.TEXT])
    if (garbled := texts[cells.say(texts, r"\pN")]).size:
        raise DataError(f"{first(np.isin(codes, garbled))} is not a number. Correct it, or leave the cell empty.")
    if (marks := codes[(kinds == Kind.TEXT) | (kinds == Kind.MISSING)]).size:
        shown = listed(dict.fromkeys(quoted(cells[code]) for code in pd.unique(marks)[:20]))
        account.leave(f"{marks.size:,} cell{'s' * (marks.size > 1)} with {shown}", "missing, which is not zero")

    numbers = np.flatnonzero(kinds == Kind.NUMBER)
    mark = settings.decimal or decimal_mark(
        cells.values[:, codes.ravel()[numbers]],
        numbers % len(columns),
        grid.delimiter,
        lambda index: grid.show(rows[numbers[index] // len(columns)], columns[numbers[index] % len(columns)]),
    )
    values = cells.values[MARKS.index(mark or "."), codes]
    if (unfit := np.isnan(values) & (kinds == Kind.NUMBER)).any():
        raise DataError(f"{first(unfit)} does not have the decimal mark {mark!r}. Correct it, or --decimal.")
    if mark:
        account.notes.append(f"The decimal mark is {mark!r}.")
    return np.asarray(values)


def _names(
    grid: Grid,
    keys: list[Level],
    heads: list[Level],
    down: np.ndarray,
    across: np.ndarray,
    at: tuple[np.ndarray, np.ndarray],
    settings: Reading,
) -> Level:
    """The name of each figure: what the file has beside it, then what it has above it."""
    if not grid.turned and all(level.distinct == 1 for level in heads):  # one measure, whose heading adds little
        wanted = not keys or settings.columns == EVERYTHING
        heads = [level for level in heads if wanted and not level.say(words.GENERIC).any()]
    sides = [joined(levels, len(levels[0].ids))[items] for levels, items in [(keys, down), (heads, across)] if levels][
        :: -1 if grid.turned else 1
    ]
    if sides and sides[0].distinct > 1 and not sides[0].ids.all():
        blank = int(sides[0].ids.argmin())
        raise DataError(f"The figure {grid.show(at[0][blank], at[1][blank])} has no series name. Write one.")
    return sides[0] if len(sides) == 1 else joined(sides, len(down))


def _refuse_quarters(months: np.ndarray) -> None:
    distinct = np.sort(pd.unique(months))
    if len(distinct) > 3 and (step := np.gcd.reduce(np.diff(distinct))) in (3, 6, 12):
        raise NoTableError(f"Its dates are {step} months apart, so it is not monthly. Export monthly figures.")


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
