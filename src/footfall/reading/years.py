"""The year of months that are written without one. It may stand beside them, above them, or in a title."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from footfall.errors import DataError
from footfall.history.months import YEAR
from footfall.languages import Message
from footfall.reading import dates, keywords
from footfall.reading.axis import ORDINAL
from footfall.reading.delivery import ReadLog
from footfall.reading.grid import Grid, Kind, last_written
from footfall.reading.layout import Layout
from footfall.reading.names import Level, merge_spellings
from footfall.settings.reading import Reading


class NoYearError(DataError):
    """The months have no year."""


@dataclass(frozen=True)
class Years:
    """A figure's year is the sum of its row's entry and its column's. One is the year, the other a shift of 0 or ±1."""

    rows: np.ndarray
    columns: np.ndarray  # negative for a column that should have a year and has none
    note: str = ""  # the catalogue's entry that says where they were found
    undated: np.ndarray | None = None  # rows in a block of months that is headed by no year


def find_years(
    layout: Layout, headings: list[Level], titles: list[str], settings: Reading, log: ReadLog
) -> tuple[Years, list[Level]]:
    """The years, and the headings without them."""
    grid, axis, rows = layout.grid, layout.axis, layout.rows
    none = np.zeros(len(layout.figures), int)
    own = axis.year[rows]
    # A spreadsheet turns "Jan" into a date in the year of typing, and goes on showing "Jan".
    typed = bool(grid.sheet and len(rows) == YEAR and axis.day[rows].all() and len(set(own)) == 1)
    if layout.years is None and (typed or not own.any()):
        found = [_in_level(level) for level in headings]
        sizes = [len(set(years[years > 0])) for years, _, _ in found]
        if max(sizes, default=0) > typed:
            best = len(sizes) - 1 - int(np.argmax(sizes[::-1]))
            years, split, rest = found[best]
            shift = _shift(layout, np.zeros(len(rows), int), split, headings[best].labels, settings, log)
            bare = years[rest.ids == 0]  # beside a plain 2022, "Muutos 2022" is seldom a series of its own
            log.suspects += [rest.labels[at] for at in pd.unique(rest.ids[np.isin(years, bare[bare > 0])]) if at]
            headings = [*headings[:best], rest, *headings[best + 1 :]]
            return Years(shift, np.where(years > 0, years, -1), "years_above"), headings
    if own.all():
        return Years(own, none), headings

    written, split = _beside(layout)
    if written.any():
        years = _carried(layout, written, split, settings, log)
        years, undated = _by_block(layout, written, years)
        return Years(years, none, "years_beside", undated), headings
    if settings.year:
        written[rows[0]] = settings.year
        years = _carried(layout, written, False, settings, log)
        return Years(years, none, "years_given"), [_without(level, settings.year) for level in headings]
    for title, note in [*((title, "years_in_title") for title in titles), (_year_in_name(grid), "years_in_name")]:
        mentioned = dates.years_in(title)[0]
        if len(mentioned) > 1:
            break
        if mentioned and not keywords.says(title, keywords.ISSUED):
            year, split = mentioned.pop()
            shift = _shift(layout, np.zeros(len(rows), int), split, [title], settings, log)
            return Years(year + shift, none, note), [_without(level, year) for level in headings]
    raise NoYearError(Message("error.no_year", month=grid.show(rows[0], axis.column)))


def _year_in_name(grid: Grid) -> str:
    """The file's name, unless its year is part of a date, which says when the file was made."""
    name = re.sub(r"[_\W]+", " ", PurePath(grid.file).stem)
    dated = re.search(r"\d ?\d{4}|\d{4}[ 年]?\d", name)
    words = [word for word in dates.folded(name).split() if not word.isdecimal()]
    named = any(dates.dates(word, dates.month_names([])) for word in words)
    return "" if dated or named else name


def _by_block(layout: Layout, written: np.ndarray, carried: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A run of months with one year written on it has that year, even if it is centred above them.

    A run that is headed by something else, such as "Change", has none: it does not take its neighbour's.
    """
    grid, rows, months = layout.grid, layout.rows, layout.axis.month[layout.rows]
    if written[rows].all():
        return carried, np.zeros(len(rows), bool)
    run = np.cumsum(~np.isin(np.diff(months, prepend=months[0]), (0, 1)) | _new_series(layout))
    starts = np.flatnonzero(np.diff(run, prepend=-1))
    if layout.years is None:  # years head sections
        above = np.maximum(rows[starts] - 1, 0)
        dated = written[above] > 0
        headed = (np.count_nonzero(grid.codes[above], axis=1) == 1) & (months[starts] == months[0]) & ~dated
        return carried, (headed & (dated[0] and dated.sum() > headed.sum()))[run]
    own = pd.Series(np.where(written[rows] > 0, carried, np.nan)).groupby(run)
    years = own.nunique().to_numpy()
    headed = np.logical_or.reduceat(grid.kinds[rows, layout.years] == Kind.TEXT, starts)
    # With no heading at all, it is the next year only if it follows December and holds counts as the others do.
    values = grid.cells.approximate[grid.codes[rows][:, layout.figures]]
    rates = np.logical_or.reduceat(((values < 0) | (values > np.floor(values))).any(axis=1), starts)
    apart = (months[starts] == months[0]) & (months[starts - 1] != YEAR) & (months[0] == 1)
    stray = (apart | (rates & ~rates[years > 0].any())) & (np.count_nonzero(years) > 1) & ~_new_series(layout)[starts]
    undated = (headed | stray) & (years == 0)
    return np.where(years[run] == 1, own.transform("max"), carried).astype(int), undated[run]


def _in_level(level: Level) -> tuple[np.ndarray, bool, Level]:
    """The year in each label of a level that is mostly years, whether they are split ones, and what else it says."""
    numbers, splits = np.zeros(len(level.labels), int), np.zeros(len(level.labels), bool)
    rests = list(level.labels)
    maybe = keywords.matches(level.labels, r"\d\d|[０-９]|年") & ~keywords.matches(level.labels, keywords.ISSUED)
    for position in np.flatnonzero(maybe):
        found, rest = dates.years_in(level.labels[position])
        if (alone := dates.year(dates.folded(level.labels[position]))).number:
            found, rest = {alone}, ""
        if len(found) == 1:
            (numbers[position], splits[position]), rests[position] = found.pop(), rest
    years, splits = numbers[level.ids], splits[level.ids]
    split = bool(2 * splits.sum() > np.count_nonzero(years))
    bare = np.array([not rest for rest in rests])[level.ids] & (years > 0)
    years *= (splits == split) & (bare.any() or 2 * np.count_nonzero(years) > np.count_nonzero(level.ids))
    if bare.any():  # "2021 to date" among plain years is 2021, but "2021 budget" is not
        counted = numbers * ~keywords.matches(rests, f"{keywords.DERIVED}|{keywords.PERHAPS_DERIVED}")
        once = np.bincount(counted[np.unique(level.ids)], minlength=counted.max() + 1)[counted] == 1
        rests = np.where(once & (counted > 0), "", rests).tolist()
    ids, labels = merge_spellings(level.ids, rests)
    return years, split, replace(level, ids=ids, labels=labels)


def _without(level: Level, year: int) -> Level:
    """Headings without the table's year, so that "Visitors 2019" and next year's "Visitors 2020" are one series."""
    years, _, rest = _in_level(level)
    return rest if (years == year).all() else level


def plain_totals(level: Level, years: np.ndarray) -> Level:
    """With "Total 2019" as "Total" where its figures are of that year, so that next year's is the same series."""
    labels = list(level.labels)
    for position in np.flatnonzero(keywords.matches(labels, r"\d{4}") & keywords.matches(labels, keywords.TOTAL))[:999]:
        found, rest = dates.years_in(labels[position])
        if rest and {year.number for year in found} == set(years[level.ids == position]):
            labels[position] = rest
    if labels == level.labels:
        return level
    ids, labels = merge_spellings(level.ids, labels)
    return replace(level, ids=ids, labels=labels)


def _beside(layout: Layout) -> tuple[np.ndarray, bool]:
    """The year written on each row of the grid: in a column of years, with the month, or as a section's heading."""
    grid, axis, cells = layout.grid, layout.axis, layout.grid.cells
    codes = grid.codes[:, axis.column if layout.years is None else layout.years].copy()
    if layout.years is None:
        codes[layout.rows] = 0
    lone = (axis.month == 0) & ((grid.codes > 0).sum(axis=1) == 1)
    codes[lone] = grid.codes[lone].max(axis=1)
    written, split = cells.year[codes].astype(int), cells.split[codes].copy()
    following = axis.month[
        layout.rows[np.searchsorted(layout.rows, np.flatnonzero(lone)).clip(0, len(layout.rows) - 1)]
    ]
    sections = np.flatnonzero(lone)[following == axis.month[layout.rows[0]]]
    if ((sections > layout.rows[0]) & (sections < layout.rows[-1])).any():  # "Visitors in 2020", as each year begins
        for row in sections[sections < layout.rows[-1]]:
            if len(found := dates.years_in(cells[codes[row]])[0]) == 1:
                written[row], split[row] = found.pop()
    if 2 * split.sum() < np.count_nonzero(written):  # among plain years, 2023/24 compares two of them
        written, split = written * ~split, split & False
    return np.where(axis.year > 0, axis.year, written), bool(split.any())


def _carried(layout: Layout, written: np.ndarray, split: bool, settings: Reading, log: ReadLog) -> np.ndarray:
    """Each year carried to the months after it, and on past December until another is written."""
    rows, months = layout.rows, layout.axis.month[layout.rows]
    source = last_written(written > 0)[rows]
    if source[0] < 0 and not written[rows].any():  # each year stands below its months, with their total
        source = len(written) - 1 - last_written(written[::-1] > 0)[::-1][rows]
        source[source == len(written)] = np.flatnonzero(written)[-1]
    source[source < 0] = np.flatnonzero(written)[0]
    grid, column = layout.grid, layout.axis.column if layout.years is None else layout.years
    label = [] if layout.years is None else [grid.cells[layout.titles[column]]]
    label += [grid.cells[grid.codes[source[0], column]]]
    financial = split or settings.year_labels in ("start", "end") or keywords.matches(label, keywords.FINANCIAL).any()
    if financial or (source == rows).all():
        return np.asarray(written[source] + _shift(layout, written[source], split, label, settings, log))

    steps = np.diff(months, prepend=months[0]) * ~_new_series(layout)
    forward = (steps % YEAR == 1).sum() >= (steps % YEAR == 11).sum()
    turns = np.cumsum(steps < 0) if forward else -np.cumsum(steps > 0)
    anchor = np.where(source > rows, np.searchsorted(rows, source, "right") - 1, np.searchsorted(rows, source))
    return np.asarray(written[source] + turns - turns[anchor])


def _new_series(layout: Layout) -> np.ndarray:
    """Rows at which a name changes, or a section begins."""
    grid, rows = layout.grid, layout.rows
    labels = grid.codes[rows][:, layout.labels]
    changed = ((labels[1:] != labels[:-1]) & (labels[1:] > 0)).any(axis=1)
    if changed.mean() > 0.5 if changed.size else True:  # the names take turns within each month
        changed[:] = False
    headings = (grid.kinds == Kind.TEXT).any(axis=1) & ((grid.codes > 0).sum(axis=1) == 1) & (layout.axis.month == 0)
    return np.append(False, changed | (np.diff(headings.cumsum()[rows]) > 0))


def _shift(
    layout: Layout, years: np.ndarray, split: bool, labels: list[str], settings: Reading, log: ReadLog
) -> np.ndarray:
    """What to add to the labelled year of each row, where years do not run from January."""
    months = layout.axis.month[layout.rows]
    steps, same = np.diff(months) % YEAR, (np.diff(years) == 0) & ~_new_series(layout)[1:]
    ordered = (steps == 1).sum() >= 0.8 * np.count_nonzero(steps)
    wraps = ordered and months[0] != 1 and (same & (months[:-1] == 12) & (months[1:] == 1)).any()
    financial = split or keywords.matches(labels, keywords.FINANCIAL).any()
    if not (financial or wraps or settings.year_labels) or (settings.year_labels == "calendar" and not split):
        return np.zeros(len(months), int)
    example = layout.grid.show(layout.rows[0], layout.axis.column)
    if not split and not settings.year_labels:
        raise DataError(Message("error.year_labels", cell=example))
    changes = months[1:][(np.diff(years) == 1) & (steps == 1)]
    shown = changes[0] if len(set(changes)) == 1 else months[0] if wraps else 0
    if financial and layout.axis.shape == ORDINAL and (shown or months[0] * (len(set(months)) > 3)) == 1:
        raise DataError(Message("error.periods", cell=example))
    first = settings.first_month or shown * (not split or shown > 1)
    if not first:
        raise DataError(Message("error.first_month", cell=example))
    log.settled["first_month"] = int(first)
    return np.asarray((months < first).astype(int) - (settings.year_labels == "end" and not split and first > 1))
