"""What moves between months from one year to the next: holidays, weekends and leap days."""

from functools import cache

import holidays
import numpy as np
import pandas as pd

YEARS = range(1950, 2100)
# An occasion, the holiday that dates it, and the days from that holiday. People travel before, during or after one.
WINDOWS = (
    ("Easter", "Good Friday", -8, 1),
    ("Easter", "Good Friday", 0, 9),
    ("Whitsun", "Good Friday", 47, 58),
    ("Lunar New Year", "Chinese New Year", -20, -8),
    ("Lunar New Year", "Chinese New Year", -6, -1),
    ("Lunar New Year", "Chinese New Year", 1, 11),
    ("Ramadan and the Eids", "Eid al-Fitr", -29, -2),
    ("Ramadan and the Eids", "Eid al-Fitr", -1, 8),
    ("Ramadan and the Eids", "Eid al-Adha", -2, 5),
)
EFFECTS = len(WINDOWS) + 1  # and weekends
LEAP = EFFECTS  # the last column, whose size needs no estimating
OCCASIONS = pd.get_dummies([*(window[0] for window in WINDOWS), "weekends"]).to_numpy(np.float32)  # effects x occasions


@cache
def _table() -> np.ndarray:
    days = pd.date_range(f"{YEARS[0]}-01-01", f"{YEARS[-1]}-12-31")
    feasts = holidays.country_holidays("SG", years=YEARS, observed=False, language="en_US")  # Singapore keeps them all

    def near(name: str, first: int, last: int) -> np.ndarray:
        dates = np.array(feasts.get_named(name), "datetime64[D]")
        offsets = np.arange(first, last + 1)
        return np.asarray(days.isin(np.add.outer(dates, offsets).ravel()) / len(offsets))

    leap = (days.month == 2) & (days.day == 29)
    columns = [*(near(*window[1:]) for window in WINDOWS), ((days.day_of_week >= 5) - 2 / 7) / 4, leap / 28]
    months = pd.DataFrame(np.column_stack(columns), days).resample("MS").sum()
    return np.asarray(months - months.groupby(months.index.month).transform("mean"), np.float32)


def calendar(first: int, months: int) -> np.ndarray:
    """A row a month from `first` (counted from January 1970): how it differs from that month of a usual year."""
    rows = first + np.arange(months) + 12 * (1970 - YEARS[0])
    known = (rows >= 0) & (rows < len(_table()))
    return np.asarray(_table()[np.where(known, rows, 0)] * known[:, None])
