"""What each row and column of a table is for, once its months run down it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from footfall.languages import Message
from footfall.reading import keywords
from footfall.reading.axis import MonthAxis
from footfall.reading.delivery import NoTableError, ReadLog
from footfall.reading.grid import Grid, Kind, forward_filled, last_written, span
from footfall.reading.names import count_groups
from footfall.reading.rows import (
    heading_rows,
    leave_out_undated,
    main_heading,
    merged_months,
    names_in_lines,
    refuse_overflow,
)
from footfall.settings.reading import Reading

WEEKS = 53
MAX_SAMPLE = 20_000  # rows by which a column is judged
MAX_EXAMINED = 50  # columns that are examined one by one; the rest of a wide table are its series


@dataclass(frozen=True)
class Layout:
    grid: Grid
    axis: MonthAxis
    rows: np.ndarray  # that have a month
    header: int | None  # the main row of headings
    headers: np.ndarray  # all rows that say something about the columns
    titles: np.ndarray  # each column's heading, as a code
    figures: np.ndarray  # columns of figures
    labels: np.ndarray  # columns that may name a series
    years: int | None  # the column of years


def find_layout(grid: Grid, axis: MonthAxis, settings: Reading, log: ReadLog) -> Layout:
    """Sort the columns into time, labels, figures and remarks, and the rows without a month into headings and notes."""
    axis = merged_months(grid, axis)
    grid = _without_neighbour(grid, axis, log)
    cells, rows = grid.cells, np.flatnonzero(axis.month).astype(np.int32)
    header, titles = main_heading(grid, axis)
    body, kinds = grid.codes[span(rows)], grid.kinds[span(rows)]
    position = np.arange(len(grid.columns))
    filled = (kinds != Kind.BLANK).sum(axis=0) * (position != axis.column)
    left = position < axis.column
    # In a turned table the headings are the names of series, and may be any word at all.
    hints = titles * (not grid.turned) * ~grid.cells.among(titles, settings.columns)

    of_time, year, day = _calendar(grid, axis, body, hints, filled)
    if day is not None and not axis.day.any():
        days = np.nan_to_num(cells.approximate[grid.codes[:, day]]).clip(0, 31).astype(np.int32)
        axis = replace(axis, day=days * (axis.month > 0))

    numeric = _numeric(grid, body, kinds, left) & ~(left & grid.turned)
    remarks = np.where(numeric, cells.matches(hints, keywords.NUMERIC_REMARK), cells.matches(hints, keywords.REMARK))
    remarks |= cells.matches(hints, keywords.REMARK) & (kinds == Kind.TEXT).any(axis=0)
    issued = np.flatnonzero(remarks & ~cells.matches(hints, keywords.NOTE))
    remarks[issued] = ~names_in_lines(grid, body[:, issued].T)
    keys = grid.cells.among(titles, settings.keys) & (not grid.turned)
    free = (filled > 0) & ((~of_time & ~remarks) | keys)
    numeric &= free & ~keys & ~cells.matches(hints, keywords.KEY)
    marks = ~numeric & ~(kinds >= Kind.NUMBER).any(axis=0) & ~left & ~cells.matches(hints, keywords.NAME)
    labels = free & ~numeric & (~marks | keys)

    if not grid.turned:
        time = [axis.month[rows], axis.day[rows] * settings.sum_days, forward_filled(axis.year)[rows]]
        time += [forward_filled(body[:, year])] if year is not None else []
        counters = _counters(grid, body, numeric, hints, len(pd.unique(time[0])))
        counters |= _codes_in_stub(grid, body, numeric, labels, axis.column) & ~grid.cells.among(
            titles, settings.columns
        )
        guessed = numeric & ~counters & (cells.matches(hints, keywords.CODE) | (not settings.sum_rows))
        labels |= _numeric_keys(grid, body, numeric & ~counters, guessed, labels, time, hints, left)
        numeric &= ~labels & ~counters
        remarks |= counters
    if not numeric.any():
        raise NoTableError(Message("error.no_figures"))
    unused = np.flatnonzero((remarks | of_time) & (filled > 0) & ~keys & (position != year) & (position != day))
    if unused.size:
        log.leave_out(grid.lines(unused, titles[unused], rows=False), "remarks")

    figures = np.flatnonzero(numeric)
    headers = heading_rows(grid, axis, header, figures, settings)
    refuse_overflow(grid, axis, header, figures)
    leave_out_undated(grid, axis, headers, figures, log)
    return Layout(grid, axis, rows, header, headers, titles, figures, np.flatnonzero(labels), year)


def _calendar(
    grid: Grid, axis: MonthAxis, body: np.ndarray, hints: np.ndarray, filled: np.ndarray
) -> tuple[np.ndarray, int | None, int | None]:
    """The other columns that tell the time, and which of them hold the year and the day."""
    cells, own = grid.cells, axis.year[axis.month > 0]
    position, years = np.arange(len(filled)), cells.year[body]
    if own.all():
        placed = (years == own[:, None]).all(axis=0) & (position <= axis.column + 1) & (len(own) > 1)
    else:
        steady = (body[1:] != body[:-1]).sum(axis=0) * 6 < len(body) - 1
        placed = (position < axis.column) | ((position == axis.column + 1) & steady & (not grid.turned))
    headed = cells.matches(hints, keywords.YEAR)
    # Years that head blocks of months may have a block of something else among them: 2024, 2023, Change.
    blocks = (position < axis.column) & (2 * filled <= len(body)) & (not own.any())
    of_years = (np.count_nonzero(years, axis=0) >= np.where(blocks, 0.5, 0.81) * filled) & (filled > 0)
    of_years &= placed | headed
    of_years &= (cells.year[hints] == 0) | (position < axis.column)
    of_dates = (2 * cells.month[body].sum(axis=0) > filled) & ~cells.matches(hints, keywords.NAMING)
    counting = (cells.approximate > WEEKS)[body].any(axis=0)  # "Day" may head the day visitors
    of_days = cells.matches(hints, keywords.DAY) & (filled > 0) & ~counting
    compact = 100 * own[:99].astype(int) + axis.month[axis.month > 0][:99]
    for key in (compact, 100 * compact + axis.day[axis.month > 0][:99]):
        of_dates |= (cells.approximate[body[:99]] == key[:, None]).all(axis=0) & own.all()
    of_time = (
        of_years
        | of_dates
        | (cells.matches(hints, keywords.CALENDAR) & ~counting)
        | cells.matches(hints, keywords.TIME)
    )
    year, day = (int(np.flatnonzero(found)[-1]) if found.any() else None for found in (of_years, of_days))
    return of_time | of_days, year, day


def _without_neighbour(grid: Grid, axis: MonthAxis, log: ReadLog) -> Grid:
    """After the figures and a blank line, a line of labels begins another table: of years, or of quarters."""
    cells, body = grid.cells, grid.codes[span(axis.month > 0)]
    kinds, years = cells.kind[body], cells.year[body]
    labelled = ((kinds == Kind.TEXT) | (years > 0)).sum(axis=0)
    figures = ((kinds == Kind.NUMBER) & (years == 0)).any(axis=0) & (np.arange(len(labelled)) > axis.column)
    previous = last_written(figures)
    apart = grid.columns - grid.columns[previous] > np.arange(len(labelled)) - previous
    corner = grid.codes[: axis.first]
    apart |= ((corner == corner[:, [axis.column]]) & (corner > 0)).any(axis=0)
    for column in np.flatnonzero((labelled > 0) & ~figures & (previous >= 0))[:MAX_EXAMINED]:
        if not (
            apart[column] or (grid.turned and cells.matches(body[body[:, column] > 0, column], keywords.SUMMARY).all())
        ):
            continue
        written = years[years[:, column] > 0, column]
        yearly = len(written) > 1 and (np.abs(np.diff(written)) == 1).all()
        if (yearly or len(set(body[kinds[:, column] == Kind.TEXT, column])) > 1) and figures[column:].any():
            row = int(np.flatnonzero(axis.month)[(body[:, column] > 0).argmax()])
            log.leave_out(log.text("table", cell=grid.show(row, int(column))), "no_months")
            return grid.part(columns=slice(column))
    return grid


def _numeric(grid: Grid, body: np.ndarray, kinds: np.ndarray, left: np.ndarray) -> np.ndarray:
    """Columns of numbers. A word may stand in for one, even in most months: a site that is shut all winter."""
    numbers, texts = (kinds == Kind.NUMBER).sum(axis=0), (kinds == Kind.TEXT).sum(axis=0)
    numeric = (numbers > 0) & (numbers >= texts)
    for column in np.flatnonzero(texts)[:MAX_EXAMINED]:
        written = pd.unique(body[kinds[:, column] == Kind.TEXT, column])
        scaled = grid.cells.matches(written, keywords.SCALED).all()
        different = len(pd.unique(body[kinds[:, column] == Kind.NUMBER, column]))
        varied = different > 2 * len(written) or (different >= len(written) == 1 and not left[column])
        numeric[column] = scaled or varied or (numeric[column] and not left[column])
    return np.asarray(numeric)


def _counters(grid: Grid, body: np.ndarray, numeric: np.ndarray, hints: np.ndarray, months: int) -> np.ndarray:
    """Columns that number the rows."""
    found = numeric & grid.cells.matches(hints, keywords.COUNTER) & (numeric.sum() > 1)
    found[1:] &= ~grid.cells.matches(hints[1:], keywords.NAMESAKE)  # further on, its figures show what an Index is
    if numeric[0] and numeric.sum() > 1 and grid.cells.matches(hints[:1], f"{keywords.CODE}|^n[or]$")[0]:
        steps = np.diff(grid.cells.approximate[body[:, 0]])  # rows of quarters and years may have numbers too
        found[0] |= months > 2 and (steps > 0).all() and np.median(steps) == 1
        found[0] |= grid.cells.matches(hints[:1], "^n[or]$")[0] and (steps == 1).all()
    if hints.any() and numeric[0] and not hints[0] and numeric.sum() > 1:
        found[0] = True  # as pandas and R write a table's index
    return np.asarray(found)


def _codes_in_stub(grid: Grid, body: np.ndarray, numeric: np.ndarray, labels: np.ndarray, months: int) -> np.ndarray:
    """Numbers before the names or the months that go up in equal steps, or that are one to a name."""
    found, body = np.zeros_like(numeric), body[:MAX_SAMPLE]
    stub = max(months, labels.argmax())
    if not labels.any() or not numeric[stub:].any():
        return found
    for column in np.flatnonzero(numeric[:stub])[:MAX_EXAMINED]:
        own, names = body[:, column], forward_filled(body[:, labels.argmax()])
        steps = np.unique(np.diff(grid.cells.approximate[own]))
        named = len(pd.unique(own)) == len(pd.unique(names)) == count_groups([own, names], len(own)) < len(own)
        found[column] = named or (len(steps) == 1 and (steps[0] == 1 or (steps[0] > 0 and len(own) > 3)))
    return found


def _numeric_keys(
    grid: Grid,
    body: np.ndarray,
    numeric: np.ndarray,
    allowed: np.ndarray,
    labels: np.ndarray,
    time: list[np.ndarray],
    hints: np.ndarray,
    left: np.ndarray,
) -> np.ndarray:
    """Numbers that name a series: headed as codes, or the only thing that tells the rows of one month apart."""
    size, found = len(body), np.zeros_like(numeric)
    if numeric.sum() < 2:
        return found
    known = [*time, *(forward_filled(body[:, column]) for column in np.flatnonzero(labels)[:MAX_EXAMINED])]
    periods = count_groups(time, size)
    for column in np.flatnonzero(numeric & grid.cells.matches(hints, keywords.CODE))[:MAX_EXAMINED]:
        found[column] = periods < size or len(pd.unique(body[:, column])) == 1
        known += [body[:, column]] if found[column] else []
    distinct, guessed = count_groups(known, size), found.copy()
    for column in np.flatnonzero(allowed & ~found)[:5]:
        repeats = 2 * len(pd.unique(body[:, column])) <= size or (periods == 1 and left[column])
        if distinct < 0.7 * size and repeats and (more := count_groups([*known, body[:, column]], size)) > distinct:
            guessed[column], distinct = True, more
            known.append(body[:, column])
    return guessed if distinct > 0.9 * size and (numeric & ~guessed).any() else found
