"""The time of each row of a timestamped table: a date with its time of day, or a numbered week or quarter."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from footfall.errors import DataError
from footfall.reading import dates, keywords
from footfall.reading.grid import Grid, Kind, forward_filled

HEADING_ROWS = 30  # at the top, in which a heading is looked for
TIME_COLUMNS = 5  # that are tried as the column of times


@dataclass(frozen=True)
class RowDates:
    grid: Grid  # with its times running down
    days: pd.DataFrame  # each row's day under each of `dates.ORDERS`; NaT where it has none
    columns: list[int]  # that give them
    unit: str = "days"


def calendar_dates(grid: Grid, heading: str | None) -> RowDates | None:
    """From a column of dates, perhaps chosen by its heading, or else from columns of years, months and days."""
    top = grid.codes[:HEADING_ROWS]
    counts = grid.cells.month[grid.codes].sum(axis=0)
    if heading:
        candidates = grid.cells.among(top.ravel(), (heading,)).reshape(top.shape).any(axis=0)
    else:
        candidates = (counts > counts.max() / 2) | grid.cells.matches(top, keywords.WHEN).any(axis=0)
    read = [_in_column(grid, column) for column in np.flatnonzero(candidates)[:TIME_COLUMNS].tolist()]
    # The column with most days is when things happened; another may say when the file was made.
    best = max(read, key=lambda one: one.days.nunique().max(), default=None)
    if best and best.days.nunique().max() > 1:
        return best
    found = [grid.cells.matches(top, part).any(axis=0) for part in (keywords.YEAR, keywords.MONTH, keywords.DAY)]
    used = [int(columns.argmax()) for columns in found if columns.any()]
    if len(set(used)) < 3:
        return None
    days = _days(*np.nan_to_num(grid.cells.approximate[grid.codes[:, used]], posinf=0, neginf=0).clip(0, 9999).T)
    return RowDates(grid, pd.DataFrame(dict.fromkeys(dates.ORDERS, days)), used)


def _in_column(grid: Grid, column: int) -> RowDates:
    """A date written once, beside the first of its day's times, stands for them all."""
    blank = np.flatnonzero(grid.kinds[:, column] == Kind.BLANK)
    timed, filled = blank[grid.cells.matches(grid.codes[blank], r"^\d\d?:\d\d").any(axis=1)], grid.codes.copy()
    filled[timed, column] = forward_filled(filled[:, column])[timed]
    which, codes = pd.factorize(filled[:, column])
    parts, numbers = grid.cells.date_readings(codes), grid.cells.approximate[codes]
    serials = np.where((dates.SERIALS[0] <= numbers) & (numbers <= dates.SERIALS[1]), numbers, 0)
    clock = pd.to_timedelta((serials % 1 * 86_400).round().astype(int), "s")
    days = pd.DataFrame({order: _days(*parts[:, at].T) + clock for at, order in enumerate(dates.ORDERS)})
    return RowDates(replace(grid, codes=filled), days.take(which).reset_index(drop=True), [column])


def _days(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> pd.Series:
    return pd.to_datetime(pd.DataFrame({"year": year, "month": month, "day": day}), errors="coerce")


def numbered_periods(sheet: Grid) -> RowDates | None:
    """The first days of quarters or ISO weeks: 2023-Q3 or 2023-W33, or their numbers beside a column of years."""
    for grid in (sheet, sheet.turn()) if sheet.codes.size else ():
        codes, cells = grid.codes[:, :TIME_COLUMNS], grid.cells
        years = (
            cells.year[codes]
            * ~cells.split[codes]
            * ~cells.matches(codes[:HEADING_ROWS], keywords.FINANCIAL).any(axis=0)
        )
        for unit, word in (("quarters", keywords.QUARTER), ("weeks", keywords.WEEK)):
            headed = cells.matches(codes[:HEADING_ROWS], f"^(?:{word})$").any(axis=0)
            marked = cells.matches(codes, rf"(?:^|\PL)(?:{word})\W*\d|\d\W*(?:{word})(?:\PL|$)").sum(axis=0) > 1
            for column in np.flatnonzero(headed | marked).tolist():
                labels, used = _texts(grid, codes[:, column]), [column]
                year = labels.str.extract(r"((?:19|20)\d\d)")[0].astype(float)
                if year.count() < 2 and years[:, :column].any():
                    used.append(int(np.count_nonzero(years[:, :column], axis=0).argmax()))
                    year = pd.Series(forward_filled(years[:, used[1]]))
                bare = labels.str.replace(rf"(?i)(?:19|20)\d\d|[年第_]|(?:{word})(?![a-z])", " ", regex=True)
                number = bare.str.extract(r"^\W*(\d\d?)(?:\.0)?\W*$")[0].astype(float)
                if (days := _period_starts(year, number, unit)).nunique() > 1:
                    return RowDates(grid, pd.DataFrame(dict.fromkeys(dates.ORDERS, days)), used, unit)
    return None


def _period_starts(year: pd.Series, number: pd.Series, unit: str) -> pd.Series:
    year, number = year.fillna(0).astype(int), number.fillna(0).astype(int)
    if unit == "quarters":
        return _days(year, 3 * number - 2, np.ones(len(year)))
    return pd.to_datetime(year.astype(str) + " " + number.astype(str) + " 1", format="%G %V %u", errors="coerce")


def _texts(grid: Grid, codes: np.ndarray) -> pd.Series:
    return pd.Series(grid.cells.text.take(codes), dtype="str")


def likeliest_orders(days: pd.DataFrame) -> list[str]:
    """The orders that read most dates and space them most evenly. Several, if the file leaves it open."""
    merits = {order: (days[order].count(), _evenness(days[order])) for order in days}
    best = [order for order in days if merits[order] == max(merits.values())]
    return [order for order in best if order == best[0] or not days[order].equals(days[best[0]])]


def _evenness(days: pd.Series) -> float:
    """The share of steps that are the usual one, in the file's order and in the calendar's."""
    distinct, shares = days.dropna().drop_duplicates(), 0.0
    for run in (distinct, distinct.sort_values()):
        gaps = run.diff().abs().dt.days
        shares += max(gaps[gaps <= 31].clip(upper=28).value_counts(), default=0) / max(1, len(run))
    return shares


def time_of_day(grid: Grid, column: int, headings: list[str]) -> tuple[pd.Series, list[int]]:
    """Each row's time of day, beside its date in `column` or in columns of its own, and which those are."""
    if (beside := _seconds(grid, column, "(?:^|[T ,])")).any():
        return pd.to_timedelta(beside.fillna(0), "s"), []
    some = grid.codes[:: max(1, len(grid.codes) // 50)]
    for other in np.flatnonzero(grid.cells.matches(some, r"^\d\d?[:h]\d\d").mean(axis=0) > 0.5)[:1].tolist():
        seconds = _seconds(grid, other, "^")
        if seconds.isna().any():
            raise DataError(f"{grid.show(int(seconds.isna().argmax()), other)} is not a time. Write it as 14:30.")
        return pd.to_timedelta(seconds, "s"), [other]
    seconds, used = np.zeros(len(grid.codes)), list[int]()
    for pattern, size in ((keywords.HOUR, 3600), (keywords.MINUTE, 60)):
        for other in np.flatnonzero(keywords.matches(headings, pattern))[:1].tolist():
            numbers = grid.cells.approximate[grid.codes[:, other]]
            if np.isin(numbers, range(25 if size == 3600 else 60)).all():
                seconds, used = seconds + size * numbers, [*used, other]
    return pd.Series(pd.to_timedelta(seconds, "s")), used


def _seconds(grid: Grid, column: int, before: str) -> pd.Series:
    """Seconds since midnight as the clock on the wall shows them, which is what people come and go by."""
    which, codes = pd.factorize(grid.codes[:, column])
    texts = _texts(grid, codes)
    parts = texts.str.replace(r"\s*[-–]\s*\d\d?:\d\d$" if before == "^" else "$", "", regex=True)  # 09:00-10:00
    parts = parts.str.extract(before + dates.CLOCK, flags=re.IGNORECASE)
    hour, minute, second = (parts[at].str.replace(",", ".").astype(float) for at in range(3))
    hour = hour.where(parts[3].isna(), hour % 12 + 12 * (parts[3].str.lower() == "p"))
    seconds = (3600 * hour + 60 * minute + second.fillna(0)).round().where((hour <= 24) & (minute < 60))
    return seconds.take(which).reset_index(drop=True)
