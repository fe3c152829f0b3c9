"""Tables of one month, which has no line of its own: it is the sheet's name, or is in a title."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from footfall.errors import DataError
from footfall.languages import Message
from footfall.reading import dates, keywords
from footfall.reading.axis import MonthAxis
from footfall.reading.delivery import NoTableError, quoted
from footfall.reading.grid import Grid, Kind
from footfall.reading.limits import MAX_TABLES, check_limit
from footfall.reading.splitting import stacked_tables
from footfall.reading.years import NoYearError
from footfall.settings.reading import Reading

UNKNOWN = -1  # the year of a sheet among others that run past December


def months_of_sheets(sheets: Sequence[Grid], year: int | None) -> dict[str | None, dates.Date]:
    """The sheets' names, read together as a line of months: beside 2011-11, the sheet 2011-12 is no financial year."""
    labels = {sheet.sheet: dates.folded(sheet.sheet or "") for sheet in sheets}
    names = dates.month_names(list(labels.values()))
    read = {name: found[0] for name, label in labels.items() if (found := dates.dates(label, names))}
    read = {name: date for name, date in read.items() if not date.day}
    if all(dates.year(labels[name]).split for name in read):
        return {}
    turns = np.diff([date.month for date in read.values()], prepend=0) < 0
    if any(date.year for date in read.values()) or not turns.any() or (len(turns) > 2 and turns[1:].all()):
        return read
    years = year + turns.cumsum() if year and turns.sum() == 1 else np.full(len(turns), UNKNOWN)
    return {name: date._replace(year=int(own)) for (name, date), own in zip(read.items(), years, strict=True)}


def single_month_tables(
    sheet: Grid, _: Reading, named: Mapping[str | None, dates.Date]
) -> list[tuple[Grid, MonthAxis]]:
    """A list of series with no line of months, whose month is the sheet's name or is in its title."""
    rows = (sheet.kinds == Kind.NUMBER).any(axis=1) & (sheet.kinds == Kind.TEXT).any(axis=1)
    if not rows.any():
        raise NoTableError
    headings = rows & _headed_by_years(sheet)
    rows &= np.cumsum(rows & ~headings) > 0
    for codes in sheet.codes[headings & ~rows]:  # they may head another table further down
        rows &= (sheet.codes != codes).any(axis=1)
    if not rows.any() or (named and sheet.sheet not in named and _sums_up(sheet)):
        raise NoTableError
    top = sheet.codes[: rows.argmax()][:20]
    below = sheet.codes[max(rows.argmax() - 1, 0) :]
    periods = sheet.cells.matches(below, keywords.SUMMARY) & ~sheet.cells.matches(below, keywords.TOTAL)
    if periods.sum() > 1:
        raise NoTableError  # it is a table of quarters, whatever month its title mentions
    latest = sheet.cells.year[below[:1]].max() * (rows.argmax() > 0)  # of the years that head its columns
    name, titles = [sheet.sheet or ""], [sheet.cells[code] for code in top[top > 0][:50]]
    own = {named[sheet.sheet]} if sheet.sheet in named else set()
    dated = {month for month in own if month.year > 0} or _months_in(name[0])
    for texts, found in [(name, dated), (titles, set().union(*map(_months_in, titles))), (name, own)]:
        if len(found) == 1 and not (month := found.pop()).day:
            if latest and (month.year not in (0, latest) or keywords.matches(texts, keywords.UP_TO).any()):
                break  # it is a table of years
            if month.year == UNKNOWN:
                raise NoYearError(Message("error.no_year", month=quoted(name[0])))
            years, months = _retitled(sheet, rows, month)
            codes = np.pad(sheet.codes, [(0, 0), (1, 0)])
            grid = Grid(sheet.cells, codes, sheet.rows, np.append(-1, sheet.columns), sheet.sheet, sheet.delimiter)
            axis = MonthAxis(0, years * (not latest), months, rows * 0)
            parts = [slice(*ends) for ends in pairwise([0, *_new_tables(sheet, rows), len(rows)])]
            return [table for part in parts for table in stacked_tables(grid.part(part), axis.part(part))]
    raise NoTableError


def _new_tables(sheet: Grid, rows: np.ndarray) -> list[int]:
    """Where a title and the first table's headings follow the figures, and more figures follow them."""
    figures, filled = np.flatnonzero(rows), np.count_nonzero(sheet.codes, axis=1)
    if not figures[0] or filled[figures[0] - 1] < 2:
        return []
    again = np.flatnonzero((sheet.codes == sheet.codes[figures[0] - 1]).all(axis=1))
    again = again[(again > figures[0]) & (again < figures[-1]) & (filled[again - 1] == 1)]
    check_limit(len(again), MAX_TABLES, "tables in a sheet")
    return sorted(set((figures[np.searchsorted(figures, again) - 1] + 1).tolist()))


def _headed_by_years(sheet: Grid) -> np.ndarray:
    """Rows whose numbers are all years, as headings. Below other headings, a lone 1985 is a number of visitors."""
    years = sheet.cells.year[sheet.codes]
    only = ~((sheet.kinds == Kind.NUMBER) & (years == 0)).any(axis=1)
    earliest = years.min(axis=1, where=years > 0, initial=9999)
    several = np.isin(years.max(axis=1, initial=0) - earliest, range(1, 31))
    wide = np.count_nonzero(sheet.codes, axis=1) > 1
    return np.asarray(only & (several | (wide.cumsum() <= 1)))


def refuse_undated(passed: Sequence[Grid], read: Sequence[Grid]) -> None:
    """Among sheets for months, one with the same labels and with figures is a month too, unless it is their sum."""

    def labels(sheet: Grid) -> set[str]:
        return set(sheet.cells.text.filter(sheet.cells.kind == Kind.TEXT).to_pylist())

    usual = set.intersection(*map(labels, read))
    for sheet in passed:
        if usual and usual <= labels(sheet) and not _sums_up(sheet) and (sheet.cells.approximate > 0).any():
            raise DataError(Message("error.undated_sheet", sheet=quoted(sheet.sheet or "")))


def _sums_up(sheet: Grid) -> bool:
    """Whether a sheet is named as a total, a year, or a range such as Jan-Dec."""
    name, span = sheet.sheet or "", r"\pL\.? ?[-–~] ?\pL"
    said = keywords.says(name, f"{keywords.SUMMARY}|{keywords.DERIVED}|^summ|汇总|{span}")
    return bool(said or dates.year(dates.folded(name)).number)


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


def spans_months(title: str) -> bool:
    """Whether a title is that of a year so far: "January-March 2024"."""
    months = _months_in(title) if re.search(r"[-–~]|\b(?:to|bis|a|à)\b", title) else set()
    return len({date.month for date in months}) == 2 and not any(date.day for date in months)


def _months_in(text: str) -> set[dates.Date]:
    """The months that a title names with their years. A range, or a date with its day, gives more than a month."""
    if keywords.says(text, f"{keywords.ISSUED}|{keywords.SEVERAL_MONTHS}"):
        return set()
    plain = re.sub(r"(?<=[\u0e01-\u0e4e])\.", "", dates.folded(text[:200]))  # Thai abbreviates with points inside
    tokens = re.findall(rf"\d{{4}}[年년] ?\d\d?[月월](?:\d\d?日)?|\d+(?:[-/.]\d+)*|{dates.WORD.pattern}", plain)
    tokens = [token for token in tokens if not dates.year(token).split]  # 2010-11 may be a financial year
    phrases = [" ".join(tokens[start : start + size]) for size in (1, 2, 3) for start in range(len(tokens))]
    # Many a short word is a month in some language, so it counts only before a year.
    words = [one for one, after in pairwise([*tokens, ""]) if len(one) > 3 or not one.isascii() or after.isdecimal()]
    names = dates.month_names(words)
    found = {reading[0] for phrase in phrases if (reading := dates.dates(phrase, names))}
    full = {date for date in found if date.year and str(date.year) in tokens + re.findall(r"\d{4}", text)}
    return full | {date for date in found if full and date.month not in {other.month for other in full}}
