"""Finding a table's time axis: the row or the column that holds its months."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from footfall.errors import DataError
from footfall.history.months import YEAR
from footfall.languages import Message
from footfall.reading import dates, keywords
from footfall.reading.delivery import NoMonthsError, listed, quoted
from footfall.reading.grid import Cells, Grid, Kind, span
from footfall.reading.names import name_key
from footfall.settings.reading import Reading

MAX_CANDIDATES = 12  # lines that are looked at closely, each way
# A month as "Jan 2020", as 202001 or 2020.1, as 43831, or as 1.
SHAPES = TEXT, DIGITS, SERIAL, ORDINAL = range(1, 5)


@dataclass(frozen=True)
class MonthAxis:
    """A column of months. Each array has an entry for every row of the grid: zero where it says nothing."""

    column: int
    year: np.ndarray
    month: np.ndarray
    day: np.ndarray
    shape: int = TEXT
    heading: str = ""
    sure: bool = True  # its heading or its spelling says that it holds months
    ambiguity: str = ""  # why the labels cannot be read, which matters only if this line is chosen
    order: str = ""  # of day, month and year, where it makes a difference

    @property
    def first(self) -> int:
        return int((self.month > 0).argmax())

    def repeats(self, other: "MonthAxis") -> bool:
        """Whether it only says part of the other's dates again, as 03-25 does, which alone would be March 2025."""
        rows = np.flatnonzero((self.month > 0) & (other.day > 0))[:10_000]
        own = np.sort([self.year[rows] % 100, self.month[rows]], axis=0)
        parts = np.sort([other.month[rows], other.day[rows]], axis=0)
        return bool(
            len(rows) > 1 and not self.day.any() and (own == parts).all() and (self.year != other.year)[rows].any()
        )

    @cached_property
    def consecutive(self) -> int:
        """How many of its months directly follow another. A real time axis has many."""
        months = np.unique(pd.unique((YEAR * self.year + self.month)[self.month > 0]))
        return int((np.diff(months) == 1).sum())

    def part(self, rows: slice, shift: int = 0) -> "MonthAxis":
        return replace(
            self, column=self.column - shift, year=self.year[rows], month=self.month[rows], day=self.day[rows]
        )


def find_axes(grid: Grid, settings: Reading) -> tuple[Grid, list[MonthAxis]]:
    """The grid turned so that months run down it, and its columns of months: one for each table side by side."""
    shapes = _month_formats(grid.cells)
    lines = [
        (view, axis) for view in (grid, grid.turn()) for axis in _candidates(view, shapes, settings, MAX_CANDIDATES)
    ]
    found = [(view, axis, figures) for view, axis in lines if (figures := _figures_dated(view, axis))]
    found = [one for one in found if not any(one[1].repeats(axis) for view, axis, _ in found if view is one[0])]
    if not found and any(axis.sure for _, axis in lines):
        raise NoMonthsError(Message("error.no_figures"))
    if not found:
        named = Message("error.under_column", name=quoted(settings.month_column)) if settings.month_column else ""
        raise NoMonthsError(Message("error.no_months", named=named))
    # Numbers that run as months for long explain more than a date or two, such as the day of issue.
    most = max((axis.consecutive for _, axis, _ in found if axis.sure), default=0)
    found = [
        (view, replace(axis, sure=True) if _outweighs(axis, most) else axis, figures) for view, axis, figures in found
    ]
    view, best, _ = max(found, key=lambda each: (each[1].sure, each[1].consecutive, bool(each[1].year.any()), each[2]))
    if crossing := [axis for other, axis, _ in found if other is not view and _as_likely(axis, best)]:
        other = grid.turn() if view is grid else grid
        down, across = (one.show(axis.first, axis.column) for one, axis in [(view, best), (other, crossing[0])])
        raise DataError(Message("error.two_axes", first=down, second=across))
    others = _candidates(view, shapes, settings, None) if view.turned else [a for v, a, _ in found if v is view]
    rivals = sorted((axis for axis in others if _is_rival(view, axis, best)), key=lambda axis: axis.column)
    tables = [[rivals[0]]]
    for axis in rivals[1:]:
        if _opens_a_table(view, tables[-1][-1], axis):
            tables.append([])
        tables[-1].append(axis)
    return view, [_choose_axis(view, axes) for axes in tables]


def _month_formats(cells: Cells) -> np.ndarray:
    """The way in which each distinct cell could be a month."""
    value = cells.values[0]
    shapes = np.where(cells.month, TEXT, 0).astype(np.int8)
    shapes[(value >= dates.SERIALS[0]) & (value <= dates.SERIALS[1])] = SERIAL
    shapes[np.isin(value, range(1, 13))] = ORDINAL
    near = np.flatnonzero(((value > 1900) & (value < 2100)) | ((value > 190_000) & (value < 21_000_000)))
    near = near[(value[near] < 210_000) | (value[near] > 19_000_000)]
    month = "(?:0[1-9]|1[0-2])"
    shapes[near[cells.matches(near, rf"^(?:19|20)\d\d(?:{month}(?:[0-3]\d)?(?:\.0)?|[.,](?:{month}|[1-9]))\D*$")]] = (
        DIGITS
    )
    near = np.flatnonzero((value > 1) & (value < 13))
    shapes[near[cells.matches(near, r"^\d\d?\.(?:19|20)\d\d$")]] = DIGITS
    return shapes


def _candidates(grid: Grid, shapes: np.ndarray, settings: Reading, limit: int | None) -> list[MonthAxis]:
    """The columns that hold more months than other numbers, read as months."""
    shaped = shapes[grid.codes]
    spelt = (shaped == TEXT).sum(axis=0)
    possible = (shaped > 0).sum(axis=0)
    numbers = ((grid.cells.kind == Kind.NUMBER) & (shapes == 0) & (grid.cells.year == 0))[grid.codes].sum(axis=0)
    by_name = np.flatnonzero((spelt > 0) & (possible > numbers))
    by_name = by_name[np.argsort(-spelt[by_name], kind="stable")][:limit]
    by_number = np.flatnonzero((spelt == 0) & (possible > 4 * numbers))[:limit]
    axes = (_read_axis(grid, int(column), shaped[:, column], settings) for column in [*by_name, *by_number])
    return [axis for axis in axes if axis]


def _read_axis(grid: Grid, column: int, shaped: np.ndarray, settings: Reading) -> MonthAxis | None:
    cells, codes = grid.cells, grid.codes[:, column]
    shape = max(SHAPES, key=lambda shape: np.count_nonzero(shaped == shape))
    spelt = shaped == TEXT
    used = (shaped == shape) | (spelt & (shape != ORDINAL)) | ((shaped == SERIAL) & (spelt.sum() > 1))
    top = int(used.argmax())
    numbered = cells.matches(codes[used][:2], r"\d").tolist()
    if numbered[:2] == [False, True]:
        used[top] = (grid.kinds[top] == Kind.NUMBER).any()  # a heading such as "Sent" is a month in some language
    above = codes[: used.argmax()]
    heading = cells[above[above > 0][-1]] if above.any() else ""
    named = settings.month_column is not None and name_key(settings.month_column) == name_key(heading)
    if not named and (settings.month_column or (len(heading) < 30 and keywords.says(heading, keywords.ISSUED))):
        return None
    hinted = named or keywords.says(heading, keywords.MONTH if shape == ORDINAL else keywords.TIME)
    distinct = pd.unique(codes[used])
    heads_columns = shape == DIGITS and grid.turned and not (grid.kinds[:, :column] == Kind.NUMBER).any()
    heads_columns &= column == 0 or len(distinct) > 1
    if not (shape == TEXT or hinted or heads_columns or _steps_as_months(cells.values[0, codes[used]], shape)):
        return None
    if cells.split[distinct].all() and cells.split[pd.unique(codes)].sum() > 1:
        return None  # 2010-11 and 2011-12 are financial years

    readings = cells.date_readings(distinct)
    order, ambiguity = _date_order(readings, settings)
    found = np.zeros((3, len(cells.kind)), np.int16)
    found[:, distinct] = readings[:, order].T
    found = found.take(codes, axis=1) * used
    if ambiguity is not None:
        row = int((used & (codes == distinct[ambiguity])).argmax())
        problem: str = Message("error.date_order", cell=grid.show(row, column))
    else:
        problem = _find_octobers(grid, column, found) if shape == DIGITS else ""
    if not settings.sum_days and (late := distinct[cells.matches(distinct, keywords.LATE_UTC)]).size:
        row = int((used & (codes == late[0])).argmax())
        problem = Message("error.late_utc", cell=grid.show(row, column))
    if not found[1].any():
        return None
    _drop_false_years(cells, distinct, found)
    sure = bool(used.sum() > 1 or hinted) if shape == TEXT else hinted and not (grid.turned and shape == ORDINAL)
    open_order = (readings != readings[:, :1]).any()
    year, month, day = found
    return MonthAxis(column, year, month, day, shape, heading, sure, problem, dates.ORDERS[order] if open_order else "")


def _steps_as_months(values: np.ndarray, shape: int) -> bool:
    """Numbers whose heading does not speak of time are months only if they step as months do."""
    if shape == ORDINAL:
        steps = np.diff(values) % YEAR
        return len(pd.unique(values)) == YEAR and bool(np.isin(steps, (0, 1)).mean() > 0.8)
    values = np.unique(pd.unique(values))
    steps = np.diff(values)
    if shape == SERIAL:
        return len(steps) >= 2 and bool(np.isin(steps, range(28, 32)).mean() > 0.8) and len(set(steps)) > 1
    return len(steps) >= 2 and bool(np.isin(steps.round(2), (0.01, 0.1, 0.89, 1, 89)).mean() > 0.6 or values[0] > 19e6)


def _date_order(readings: np.ndarray, settings: Reading) -> tuple[int, int | None]:
    """The order that makes the labels a monthly series, and a label in doubt if two orders do so equally."""
    if settings.date_order:
        return dates.ORDERS.index(settings.date_order), None
    scores = []
    for year, month, day in readings.transpose(1, 2, 0):
        months = np.unique((YEAR * year + month)[month > 0])
        spread = int(np.ptp(months)) if len(months) else 0
        edges = len(day) > 1 and bool(((day == 1) | (day >= 28)).all())
        scores.append(((month > 0).sum(), 0 if settings.sum_days else len(months), -spread, edges))
    best, *tied = [order for order, score in enumerate(scores) if score == max(scores)]
    differing = (readings[:, tied, :2] != readings[:, [best], :2]).any(axis=(1, 2))
    return best, int(differing.argmax()) if differing.any() else None


def _find_octobers(grid: Grid, column: int, found: np.ndarray) -> str:
    """A spreadsheet drops the zero of 2020.10. Other labels, or else its neighbours, say which month 2020.1 is."""
    cells, rows = grid.cells, np.flatnonzero(found[1])
    codes = grid.codes[rows, column]
    short = cells.matches(codes, r"^\d{4}[.,]1$")
    if not short.any() or cells.matches(codes, r"^\d{4}[.,]10").any():
        return ""
    if cells.matches(codes, r"^\d{4}[.,]0[1-9]").any():
        found[1, rows[short]] = 10
        return ""
    starts = np.append(True, codes[1:] != codes[:-1])
    year, month = found[:2, rows[starts]]
    months = np.pad(YEAR * year + month, 1)
    beside = [(abs(months[:-2] - YEAR * year - m) == 1) * 1 + (abs(months[2:] - YEAR * year - m) == 1) for m in (1, 10)]
    lean = (beside[1] - beside[0])[starts.cumsum() - 1]
    found[1, rows[short & (lean > 0)]] = 10
    if (unsettled := short & (lean == 0)).any():
        return Message("error.october", cell=grid.show(rows[unsettled][0], column))
    return ""


def _drop_false_years(cells: Cells, codes: np.ndarray, found: np.ndarray) -> None:
    """In "01 Jan, 02 Feb" and in "01-Jan, 01-Feb", the two digits are not a year."""
    if len(codes) > 1 and cells.matches(codes, r"^\d\d\W*[^\d\s]\D*$").all():
        year, month = found[:2, found[1] > 0]
        found[0] *= not ((year % 100 == month).all() or (year == 2001).all())


def _figures_dated(grid: Grid, axis: MonthAxis) -> int:
    """How many figures a line would date. Headings stand above their figures, but a column may stand to either side."""
    numbers = grid.kinds[span(axis.month > 0)] == Kind.NUMBER
    return int(numbers[:, axis.column + 1 :].sum() + (0 if grid.turned else numbers[:, : axis.column].sum()))


def _outweighs(axis: MonthAxis, consecutive: int) -> bool:
    return bool(not axis.sure and axis.consecutive > 3 * consecutive + 2 and axis.year.any())


def _as_likely(axis: MonthAxis, best: MonthAxis) -> bool:
    """Whether a line that runs the other way would explain the sheet nearly as well."""
    alike = axis.sure >= best.sure and axis.year.any() == best.year.any()
    return bool(alike and axis.consecutive > 1 and axis.consecutive >= 0.75 * best.consecutive)


def _is_rival(grid: Grid, axis: MonthAxis, best: MonthAxis) -> bool:
    """Whether a line of months is credible beside the best one, as another table's or as a second column of dates."""
    if axis.column == best.column:
        return True
    if grid.turned:  # the newest table of a stack may hold a single month
        spelt = grid.cells.month[grid.codes[axis.month > 0, axis.column]].all() and not axis.month[0]
        return (
            axis.shape == best.shape and bool(axis.sure or axis.consecutive or spelt) and _figures_dated(grid, axis) > 0
        )
    alike = axis.year.any() or not best.year.any()
    left, right = sorted([axis, best], key=lambda one: one.column)
    # Beyond an empty column, even a short table has its own dates.
    beside = _apart(grid, left, right) and _opens_a_table(grid, left, right) and bool(np.count_nonzero(axis.month) > 1)
    beside = beside and bool((grid.kinds[right.month > 0, right.column + 1 :] == Kind.NUMBER).any())
    long = 2 * axis.consecutive >= best.consecutive
    return bool(axis.sure >= best.sure and alike and (long or beside or axis.heading == best.heading))


def _apart(grid: Grid, left: MonthAxis, right: MonthAxis) -> bool:
    return bool(grid.columns[right.column] - grid.columns[left.column] > right.column - left.column)


def _opens_a_table(grid: Grid, previous: MonthAxis, axis: MonthAxis) -> bool:
    between = slice(previous.column + 1, axis.column)
    figures = (grid.kinds[previous.month > 0, between] == Kind.NUMBER).any()
    return bool(figures and (grid.turned or _apart(grid, previous, axis) or axis.heading == previous.heading))


def _choose_axis(grid: Grid, axes: list[MonthAxis]) -> MonthAxis:
    """Of several columns of dates in a table, the fullest; they must agree, unless only one is headed as the month."""
    if grid.turned:
        axes = [max(reversed(axes), key=lambda axis: (axis.consecutive, axis.year.any()))]
    best = max(axes, key=lambda axis: (axis.year.any(), axis.day.any(), axis.consecutive))
    if any(((axis.month != best.month) & (axis.month > 0) & (best.month > 0)).any() for axis in axes):
        headed = [axis for axis in axes if keywords.says(axis.heading, keywords.TIME)]
        if len(headed) != 1:
            raise DataError(Message("error.several_dates", names=listed(quoted(axis.heading) for axis in axes)))
        best = headed[0]
    if best.ambiguity:
        raise DataError(best.ambiguity)
    return best
