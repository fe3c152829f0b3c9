"""When each row of a plain table happened, from its date and its time of day."""

import re

import numpy as np
import pandas as pd

from footfall.errors import DataError
from footfall.reading import dates, words
from footfall.reading.grid import Grid, Kind, carried

CLOCK = r"(\d\d?)[:h](\d\d)(?::(\d\d(?:\.\d+)?))?\s*(?:([ap])\.?m\.?)?\s*(?:Z|UTC|GMT|[-+]\d\d:?(?:\d\d)?)?$"
HOUR = r"^\PL*(?:h|hr|hour|hour.of.day|stunde|heure|hora|ora|uur|小时|时|時)\PL*$"
MINUTE = r"^\PL*(?:min|minute|minuto|分钟?)\PL*$"
WHEN = "|".join([words.TIME, words.DAY, r"^\PL*(?:date.?time|time.?stamp)\PL*$"])
EXCEL_DAYS = (20_000, 80_000)  # 1954 to 2119, as a spreadsheet counts them
SPELT = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


def readings(grid: Grid, column: int) -> pd.DataFrame:
    """Each row's day under each order of day, month and year; NaT where it is none."""
    which, codes = pd.factorize(grid.codes[:, column])
    numbers = grid.cells.rough[codes]
    labelled, labels = grid.cells.labels(codes)
    names = dates.month_names(labels)
    parts = np.array([dates.dates(label, names) or [dates.Date()] * 3 for label in labels])[labelled]
    counted = np.where((EXCEL_DAYS[0] < numbers) & (numbers < EXCEL_DAYS[1]), numbers, np.nan)
    serial = pd.Series(pd.to_datetime(counted, unit="D", origin="1899-12-30")).dt.round("s")
    days = {order: assembled(*parts[:, at].T).fillna(serial) for at, order in enumerate(dates.ORDERS)}
    return pd.DataFrame(days).take(which).reset_index(drop=True)


def assembled(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> pd.Series:
    return pd.to_datetime(pd.DataFrame({"year": year, "month": month, "day": day}), errors="coerce")


def likeliest(days: pd.DataFrame) -> list[str]:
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


def clock(grid: Grid, column: int, headings: list[str]) -> tuple[pd.Series, list[int]]:
    """Each row's time of day, beside its date in `column` or in columns of its own, and which those are."""
    if (beside := _written(grid, column, "(?:^|[T ,])")).any():
        return pd.to_timedelta(beside.fillna(0), "s"), []
    some = grid.codes[:: max(1, len(grid.codes) // 50)]
    for other in np.flatnonzero(grid.cells.say(some, r"^\d\d?[:h]\d\d").mean(axis=0) > 0.5)[:1].tolist():
        seconds = _written(grid, other, "^")
        if seconds.isna().any():
            raise DataError(f"{grid.show(int(seconds.isna().argmax()), other)} is not a time. Write it as 14:30.")
        return pd.to_timedelta(seconds, "s"), [other]
    seconds, used = np.zeros(len(grid.codes)), list[int]()
    for pattern, size in ((HOUR, 3600), (MINUTE, 60)):
        for other in np.flatnonzero(words.says(headings, pattern))[:1].tolist():
            numbers = grid.cells.rough[grid.codes[:, other]]
            if np.isin(numbers, range(25 if size == 3600 else 60)).all():
                seconds, used = seconds + size * numbers, [*used, other]
    return pd.Series(pd.to_timedelta(seconds, "s")), used


def _written(grid: Grid, column: int, before: str) -> pd.Series:
    """Seconds since midnight as the clock on the wall shows them, which is what people come and go by."""
    which, codes = pd.factorize(grid.codes[:, column])
    texts = pd.Series(grid.cells.text.take(codes).to_pylist(), dtype="str")
    parts = texts.str.replace(r"\s*[-–]\s*\d\d?:\d\d$" if before == "^" else "$", "", regex=True)  # 09:00-10:00
    parts = parts.str.extract(before + CLOCK, flags=re.IGNORECASE)
    hour, minute, second = (parts[at].astype(float) for at in range(3))
    hour = hour.where(parts[3].isna(), hour % 12 + 12 * (parts[3].str.lower() == "p"))
    seconds = (3600 * hour + 60 * minute + second.fillna(0)).round().where((hour <= 24) & (minute < 60))
    return seconds.take(which).reset_index(drop=True)


def filled_down(grid: Grid, column: int) -> Grid:
    """A date written once, beside the first of its day's times, stands for them all."""
    timed = np.zeros(len(grid.codes), bool)
    blank = np.flatnonzero(grid.kinds[:, column] == Kind.BLANK)
    timed[blank] = grid.cells.say(grid.codes[blank], r"^\d\d?:\d\d").any(axis=1)
    codes = grid.codes.copy()
    codes[timed, column] = carried(codes[:, column])[timed]
    return Grid(grid.cells, codes, grid.rows, grid.columns, grid.sheet, grid.delimiter, grid.fields)
