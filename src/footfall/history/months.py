"""The time axis. A month is the timestamp of its first day, and a grid has a column for each month in a row."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

YEAR = 12  # months

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]


def month_range(first: pd.Timestamp, count: int) -> pd.DatetimeIndex:
    """`count` months in a row, from `first`."""
    return pd.date_range(first, periods=count, freq="MS", unit="us")


def shifted(month: pd.Timestamp, by: int) -> pd.Timestamp:
    """The month that lies `by` months later, or earlier if that is negative."""
    years, place = divmod(month.month - 1 + int(by), YEAR)
    return month.replace(year=month.year + years, month=place + 1)


def months_between(first: pd.Timestamp, last: pd.Timestamp) -> int:
    """How many months `last` lies after `first`."""
    return int(YEAR * (last.year - first.year) + last.month - first.month)


def year_start(month: pd.Timestamp, year_starts: int) -> pd.Timestamp:
    """The first month of the year that holds a month, where years begin in the calendar month `year_starts`."""
    return shifted(month, -((month.month - year_starts) % YEAR))


def spacing(months: pd.Series) -> int:
    """1 for monthly figures, even if they skip a closed season; 3, 6 or 12 for quarters, half years or years."""
    gaps = np.diff(np.unique(months.dropna().unique().to_numpy().astype("datetime64[M]")).astype(int))
    step = int(np.gcd.reduce(gaps))
    # Two figures prove nothing, and nor do a few corrections that happen to lie a multiple of three months apart.
    return step if step in (3, 6, YEAR) and len(gaps) > 1 and 2 * (gaps == step).sum() > len(gaps) else 1


def lagged(grid: np.ndarray, months: int = 1, fill: float = np.nan) -> np.ndarray:
    """In each column, the grid's column of so many months before (or after, for a negative number)."""
    moved = np.full_like(grid, fill)
    if months > 0:
        moved[..., months:] = grid[..., :-months]
    else:
        moved[..., :months] = grid[..., -months:]
    return moved


def median_of_three_years(grid: np.ndarray, fill: float = np.nan) -> np.ndarray:
    """Each month's median over the three years before, which outvotes a pandemic. Earlier years are `fill`."""
    one, two, three = (lagged(grid, YEAR * years, fill) for years in (1, 2, 3))
    return np.asarray(np.maximum(np.minimum(one, two), np.minimum(np.maximum(one, two), three)))


def after_last(happened: Flags) -> Flags:
    """In each row, the months that follow the last one in which something happened."""
    return ~np.logical_or.accumulate(happened[..., ::-1], -1)[..., ::-1]


def run_totals(inside: Flags, weights: np.ndarray | bool = True) -> NDArray[np.int16]:
    """For each cell in a run of True along the last axis, the sum of the run's weights: by default its length."""

    def so_far(inside: Flags, counted: Flags) -> np.ndarray:
        total = np.cumsum(counted, -1, dtype=np.int16)
        return np.asarray(total - np.maximum.accumulate(total * ~inside, -1))

    counted = inside & weights
    return np.asarray(so_far(inside, counted) + so_far(inside[..., ::-1], counted[..., ::-1])[..., ::-1] - counted)
