"""Daily and hourly rows, added up to months."""

import numpy as np
import pandas as pd

from footfall.errors import DataError
from footfall.history import UNNAMED
from footfall.languages import Message
from footfall.reading import keywords
from footfall.reading.delivery import ReadLog, first_days, listed, month_text, places, quoted
from footfall.reading.names import Level

MAX_DAYS_IF_MONTHLY = 3  # the 1st, the 30th and the last day may be mixed
MAX_ABSENT_DAYS = 0.1  # the share of a past month's days that may be absent, as public holidays are


class DailyError(DataError):
    """The figures are for days, which were not to be added up."""


def has_days(months: np.ndarray, days: np.ndarray) -> bool:
    """Whether rows are days. If not, `sum_days` leaves them alone, as the setting outlives one file."""
    edges = (days <= 1) | (days >= 28)
    distinct = len(pd.unique(months * 32 + days))
    several = distinct > len(pd.unique(months))
    return bool(days.all() and (several or distinct == 1 or (distinct == 2 and not edges.all())))


def days_above(headings: list[Level], size: int, expected: bool) -> tuple[np.ndarray, list[Level]]:
    """In a table of days by months, the day of each column, and the other headings."""
    for level in headings:
        numbered = level.distinct >= 28 and level.matches(r"^(?:0?[1-9]|[12]\d|3[01])$").mean() > 0.9
        if numbered and (expected or keywords.says(level.title, keywords.DAY)):
            days = np.array([int(label) if label.isdecimal() else 0 for label in level.labels])[level.ids]
            return days, [other for other in headings if other is not level]
    return np.zeros(size, int), headings


def refuse_days(months: np.ndarray, days: np.ndarray) -> None:
    distinct = pd.unique(months * 32 + days)
    if len(distinct) > MAX_DAYS_IF_MONTHLY * len(pd.unique(distinct // 32)) + (len(distinct) < 5):
        raise DailyError(Message("error.daily"))


def sum_to_months(figures: pd.DataFrame, log: ReadLog) -> pd.DataFrame:
    """Months from rows that also have a day and a moment (their date as written). Unfinished months are left out."""
    repeats = figures.duplicated(["series", "month", "day", "moment"], keep=False)
    if repeats.mean() <= 0.5:  # otherwise each row is an hour or a ticket, and equal ones all count
        figures = figures.drop_duplicates(["series", "month", "day", "moment", "value"])
        twice = figures[figures.duplicated(["series", "month", "day", "moment"], keep=False)]
        if len(twice):
            first, second = places(twice.sort_values(["series", "month", "day", "moment"])[:2])
            raise DataError(Message("error.day_twice", first=first, second=second))
    days = figures.drop_duplicates(["series", "month", "day"])
    days = days.assign(date=first_days(days.month.to_numpy(), "D").astype(int) + days.day - 1)
    # A weekday that a series never has is a day on which it is closed.
    days["week"] = np.left_shift(1, (days.date + 3) % 7)
    weeks = days.drop_duplicates(["series", "week"]).groupby("series", observed=True).week.sum()
    if days.week.nunique() == 1 and days.date.nunique() > days.month.nunique():
        raise DataError(Message("error.weekly"))

    months = figures.groupby(["series", "month"], observed=True).agg(
        {"value": "sum", "place": "first", "place_row": "first"}
    )
    months["days"] = days.groupby(["series", "month"], observed=True).size()
    months = months.reset_index()
    lives = days.groupby("series", observed=True).date.agg(["min", "max"]).loc[months.series].to_numpy()
    week = np.where(np.ptp(lives, axis=1) >= 27, weeks.loc[months.series], 127)
    due, outside = np.zeros(len(months), int), np.zeros(len(months), int)
    start, end = (first_days(months.month.to_numpy() + step, "D").astype(int) for step in (0, 1))
    for day in range(31):
        date = start + day
        is_open = (date < end) & (week >> (date + 3) % 7 & 1 > 0)
        due += is_open
        outside += is_open & ((date > lives[:, 1]) | ((date < lives[:, 0]) & (day > 0)))
    finished = (outside == 0) & (months.days >= (1 - MAX_ABSENT_DAYS) * due)

    def named(rows: pd.DataFrame) -> str:
        each = zip(map(month_text, rows.month), (quoted(name or UNNAMED) for name in rows.series), strict=True)
        return listed((Message("lines.month_of", month=month, name=name) for month, name in each), len(rows))

    if not finished.any():
        raise DataError(Message("error.no_whole_month", months=named(months)))
    if not finished.all():
        log.leave_out(named(months[~finished]), "unfinished")
    if (short := finished & (months.days < due)).any():
        log.note("days_absent", months=named(months[short]))
    log.note("days_summed")
    return months[finished].drop(columns="days")
