"""One table's figures, each with its series, its month and its place."""

from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from footfall.errors import DataError
from footfall.history.months import YEAR
from footfall.languages import Message
from footfall.reading import keywords
from footfall.reading.axis import MonthAxis
from footfall.reading.days import days_above, has_days, refuse_days, sum_to_months
from footfall.reading.delivery import (
    Block,
    NoTableError,
    NotMonthlyError,
    ReadLog,
    listed,
    quoted,
)
from footfall.reading.derived import without_derived
from footfall.reading.grid import Grid, Kind, per_cell
from footfall.reading.labels import column_labels, row_labels
from footfall.reading.layout import MAX_EXAMINED, Layout, find_layout
from footfall.reading.limits import MAX_ROWS, check_limit
from footfall.reading.names import Level, distinguishing, group_ids, joined, name_key, unless_of_time
from footfall.reading.numbers import GroupingError
from footfall.reading.selection import ALL_COLUMNS, Lines, select_figures
from footfall.reading.shapes import Table
from footfall.reading.single_months import spans_months
from footfall.reading.unit_words import PERHAPS, POWER, statement
from footfall.reading.years import find_years, plain_totals
from footfall.settings.reading import Reading

MAX_UNIT_TEXTS = 500  # that are read closely; with more, one may be a unit


def extract_figures(grid: Grid, axis: MonthAxis, settings: Reading, log: ReadLog, alone: bool) -> Block:
    """The figures of the table along a line of months. It is `alone` if its sheet has no other."""
    layout = find_layout(grid, axis, settings, log)
    axis, titles = layout.axis, _titles(layout)
    if keywords.says(axis.heading, keywords.SEVERAL_MONTHS + "$"):
        raise NoTableError(Message("error.several_months", heading=quoted(axis.heading)))
    if grid.columns[axis.column] < 0 and not alone and (spans := list(filter(spans_months, titles))):
        raise NoTableError(Message("error.several_months", heading=quoted(spans[0])))
    sheet = [grid.sheet] if grid.sheet else []
    years, headings = find_years(
        layout, column_labels(layout), sheet + titles if alone else titles + sheet, settings, log
    )
    headings = [plain_totals(level, years.columns + years.rows[0]) for level in headings]
    months = YEAR * years.rows.astype(np.int32) + axis.month[layout.rows] - 1
    days, headings = days_above(headings, len(layout.figures), settings.sum_days and not axis.day.max() > 1)
    day = axis.day[layout.rows] * (not days.any())
    rows = Lines(layout.rows, months, day, [unless_of_time(level, 32 * months + day) for level in row_labels(layout)])
    if years.undated is not None and years.undated.any():
        gone, rows = layout.rows[years.undated], rows[~years.undated]
        log.leave_out(grid.lines(gone, grid.codes[gone, axis.column]), "no_year")
    columns = Lines(layout.figures, YEAR * years.columns, days, headings)[(days > 0) | (not days.any())]
    daily = settings.sum_days and (days.any() or has_days(rows.time, rows.day))
    if not daily:
        refuse_days(rows.time, rows.day)
        refuse_days(columns.time, columns.day)

    headed = (
        []
        if grid.turned or layout.header is None
        else [grid.cells[code] for code in grid.codes[layout.header, :MAX_EXAMINED]]
    )
    rows, columns = select_figures(layout, rows, columns, [one for one in titles if one not in headed], settings, log)
    moments = grid.codes[rows.positions, axis.column].astype(np.int64) * 32 + rows.day if daily else rows.day
    clock = group_ids([rows.time, moments], len(moments)) if daily else rows.time
    keys = _keys(rows, clock, () if grid.turned else settings.keys, log)
    heads = _keys(columns, columns.time * 32 + columns.day, settings.keys if grid.turned else (), log)

    log.shared += [level.labels[level.ids[0]] for level in rows.levels + columns.levels if level.everywhere]

    block = grid.part(rows.positions, columns.positions)
    values = _values(block, settings, log)
    taken = ~np.isnan(values)
    if not taken.any():
        raise NoTableError(Message("error.no_figures"))
    check_limit(int(taken.sum()), MAX_ROWS, "figures")
    values = values.T[taken.T]
    months = per_cell(taken, rows.time, True) + per_cell(taken, columns.time.astype(np.int32), False)
    names = _names(block, taken, keys, heads, settings)
    places = block.places(taken, whole_rows=alone and len(block.columns) == 1 and not grid.turned)
    series = pd.Categorical.from_codes(names.ids, names.labels)
    figures = pd.DataFrame({"series": series, "month": months, "value": values, **places}, copy=False)
    if daily:
        day = per_cell(taken, rows.day, True) + per_cell(taken, columns.day, False)
        figures = figures.assign(day=day, moment=per_cell(taken, moments, True))
    if settings.sum_rows:
        figures = _summed_rows(figures, log)
    if daily:
        figures = sum_to_months(figures if settings.columns else without_derived(figures, log), log)
    _refuse_quarters(months)
    _note_layout(layout, years.note, [level.title for level in keys + heads if level.title], log)
    log.tables.append(Table(layout, rows.positions, columns.positions, heads if grid.turned else keys))
    return Block(figures, tuple(titles))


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


def _keys(side: Lines, time: np.ndarray, asked: tuple[str, ...], log: ReadLog) -> list[Level]:
    titled = {name_key(level.title): level for level in side.levels if level.title}
    for name in asked:
        if name_key(name) not in titled:
            offered = listed(quoted(level.title) for level in titled.values()) or Message("lines.headings")
            raise DataError(Message("error.no_such_key", name=quoted(name), offered=offered))
    used = [titled[name_key(name)] for name in asked] or distinguishing(side.levels, time)
    if unused := [
        quoted(level.title)
        for level in titled.values()
        if level.ids.any() and all(level is not other for other in used)
    ]:
        log.leave_out(log.text("labels", names=listed(unused)), "spare_labels")
    return used


def _values(block: Grid, settings: Reading, log: ReadLog) -> np.ndarray:
    cells, codes, kinds = block.cells, block.codes, block.kinds

    def first(mask: np.ndarray) -> str:
        return block.show(*divmod(int(mask.argmax()), mask.shape[1]))

    texts = pd.unique(codes[kinds == Kind.TEXT])
    if (garbled := texts[cells.matches(texts, keywords.GARBLED) & ~cells.matches(texts, keywords.OPENS_REMARK)]).size:
        raise DataError(Message("error.not_a_number", cell=first(np.isin(codes, garbled))))
    worded = (kinds == Kind.TEXT) | (kinds == Kind.MISSING)
    marks, closed = codes[worded], worded.copy()
    closed[worded] = cells.matches(marks, keywords.CLOSED) & ~cells.matches(marks, r"\d")

    def counted(marks: np.ndarray) -> str:
        shown = listed(dict.fromkeys(quoted(cells[code]) for code in pd.unique(marks)[:20]))
        return log.text("cells" if marks.size > 1 else "cell", cells=f"{marks.size:,}", marks=shown)

    if (missing := marks[~closed[worded]]).size:
        log.leave_out(counted(missing), "missing")
    if closed.any():
        log.note("closed", cells=counted(codes[closed]))

    numbers = kinds == Kind.NUMBER
    counts = settings.columns != ALL_COLUMNS
    try:
        values, mark = block.numbers(numbers, settings.decimal, counts)
    except GroupingError as error:
        if not counts or (settings.file_unit or 1) != 1 or _states_scale(block):
            raise
        log.unless_persons.append(error.args[0])
        values, mark = block.numbers(numbers, ",")
    if (unfit := np.isnan(values) & numbers).any():
        raise DataError(Message("error.other_decimal", cell=first(unfit), mark=quoted(mark or ".")))
    if mark:
        log.note("decimal", mark=quoted(mark))
        log.settled["decimal"] = mark
    values[closed] = 0
    return np.asarray(values)


def _states_scale(grid: Grid) -> bool:
    """Whether anything in the sheet or its file's name speaks of thousands or the like."""
    texts = grid.cells.text.filter(grid.cells.kind == Kind.TEXT)
    likely = [PurePath(grid.file).stem, *texts.filter(keywords.matches(texts, PERHAPS)).to_pylist()]
    if len(likely) > MAX_UNIT_TEXTS or keywords.matches(grid.cells.text, f"{POWER}|^'?000$").any():
        return True
    return any(one.size != 1 for one in filter(None, map(statement, likely)))


def _names(grid: Grid, taken: np.ndarray, keys: list[Level], heads: list[Level], settings: Reading) -> Level:
    """The name of each figure: what the file has beside it, then what it has above it."""
    if not grid.turned and all(level.distinct == 1 for level in heads):  # one measure, whose heading adds little
        wanted = not keys or settings.columns == ALL_COLUMNS
        heads = [level for level in heads if wanted and not level.matches(keywords.GENERIC).any()]
    lines = [(joined(levels, len(levels[0].ids)), levels is keys) for levels in (keys, heads) if levels]
    sides = [replace(line, ids=per_cell(taken, line.ids, of_rows)) for line, of_rows in lines]
    if grid.turned:
        sides.reverse()
    if sides and (keys or grid.turned) and sides[0].distinct > 1 and not sides[0].ids.all():
        column, row = np.argwhere(taken.T)[sides[0].ids.argmin()]
        raise DataError(Message("error.no_name", cell=grid.show(row, column)))
    return sides[0] if len(sides) == 1 else joined(sides, int(taken.sum()))


def _summed_rows(figures: pd.DataFrame, log: ReadLog) -> pd.DataFrame:
    """One figure for each series and time, at the place of the first of its parts."""
    parts = {"value": "sum", "place": "first", "place_row": "first"}
    summed = figures.groupby(list(figures.columns.drop(list(parts))), observed=True, sort=False).agg(parts)
    if len(summed) < len(figures):
        log.note("rows_summed", before=f"{len(figures):,}", after=f"{len(summed):,}")
    return summed.reset_index()


def _refuse_quarters(months: np.ndarray) -> None:
    distinct = np.sort(pd.unique(months))
    if len(distinct) > 3 and (step := np.gcd.reduce(np.diff(distinct))) in (3, 6, 12):
        raise NotMonthlyError(Message("error.months_apart", step=step))


def _note_layout(layout: Layout, years_note: str, keys: list[str], log: ReadLog) -> None:
    grid, axis = layout.grid, layout.axis
    if grid.columns[axis.column] < 0:
        log.note("month_in_title")
    else:
        line = replace(grid, sheet=None).lines(np.array([axis.column]), np.array([0]), rows=False)
        log.note("months_across" if grid.turned else "months_down", line=line)
    for key in filter(None, (axis.order, years_note)):
        log.note(key)
    if keys:
        log.note("named_by", names=listed(map(quoted, keys)))
