"""What a series' earlier months lead one to expect of each month. No model: it has to be instant and explicable."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from footfall.history.months import YEAR, lagged, median_of_three_years
from footfall.parallel import ROWS, Job, batches_of, on_threads

FloatGrid = NDArray[np.floating]


def by_series(work: Callable[..., ArrayLike], *grids: NDArray[Any], count: int = 1) -> FloatGrid:
    """The `count` grids that `work` makes of some others, in single precision, which is ample for sizes.

    It is given a few series at a time, so that its own steps take next to no memory and threads can share them.
    """
    made, batches = np.empty((count, *grids[0].shape), np.float32), batches_of(np.arange(len(grids[0])), ROWS)

    @np.errstate(all="ignore")  # unknown months and zeros are meant to give NaN
    def fill(rows: slice) -> list[None]:
        made[:, rows] = work(*(grid[rows] for grid in grids))
        return []

    list(on_threads(Job("", fill, (), lambda rows: [slice(rows[0], rows[-1] + 1)], batches)))
    return made[0] if count == 1 else made


def trailing_sum(grid: NDArray[Any], months: int) -> FloatGrid:
    """The sum over the months before each month."""
    total = lagged(np.nancumsum(grid, axis=1, dtype=np.int32 if grid.dtype == bool else float), fill=0)
    return np.asarray(total - lagged(total, months, fill=0))


def trailing_mean(grid: FloatGrid, months: int) -> FloatGrid:
    return trailing_sum(grid, months) / trailing_sum(~np.isnan(grid), months)


def mean_miss(miss: FloatGrid, age: FloatGrid, months: int) -> FloatGrid:
    """The mean miss in the months before. The first year's misses are only its seasons, so they are a stopgap."""
    seasoned = trailing_mean(np.where(age > YEAR, miss, np.nan), months)
    return np.where(age > 13, seasoned, trailing_mean(miss, months))


def median(grid: NDArray[Any], where: NDArray[np.bool_]) -> FloatGrid:
    """Each month's median over the chosen series."""
    middle = np.full(grid.shape[1], np.nan, np.result_type(grid, np.float32))
    for month in np.flatnonzero(where.any(axis=0)):
        chosen = np.sort(grid[where[:, month], month])
        count = len(chosen) - np.count_nonzero(np.isnan(chosen))
        middle[month] = (float(chosen[(count - 1) // 2]) + float(chosen[count // 2])) / 2
    return middle


def rounded(grid: NDArray[Any], digits: int = 3) -> FloatGrid:
    """To a few significant digits, for wording an estimate."""
    return np.array([float(f"{number:.{digits}g}") for number in grid])


@dataclass(frozen=True)
class Norms:
    """Each is a grid that uses only the months before the month in question. Sizes are natural logarithms."""

    size: FloatGrid  # unknown for a zero, which says that the place was shut and nothing about its size
    previous: FloatGrid  # the size in the latest month that had one
    expected: FloatGrid  # the previous size, moved as it moved at this time of year
    noise: FloatGrid  # the usual surprise: over two years, or over the last three months where those were wilder
    record: FloatGrid  # the largest size at this time of any earlier year, towards which a reopening returns
    peak: FloatGrid  # the largest size in any earlier month
    age: FloatGrid  # how many months with visitors came before

    @classmethod
    def of(cls, value: FloatGrid) -> Self:
        return cls(*by_series(_norms, value, count=len(fields(cls))))

    def map(self, work: Callable[["Norms"], ArrayLike]) -> FloatGrid:
        """The grid that `work` makes of these norms, a few series at a time."""
        return by_series(lambda *grids: work(Norms(*grids)), *vars(self).values())

    def last(self, months: int) -> "Norms":
        return Norms(*(grid[:, -months:] for grid in vars(self).values()))

    @property
    def year_ago(self) -> FloatGrid:
        return lagged(self.size, YEAR)

    @property
    def surprise(self) -> FloatGrid:
        return self.size - self.expected


def _norms(value: FloatGrid) -> list[FloatGrid]:
    size = np.log(np.where(value > 0, value, np.nan))
    age = lagged(np.cumsum(value > 0, axis=1, dtype=float), fill=0)
    previous = lagged(pd.DataFrame(size).ffill(axis=1).to_numpy())
    expected = previous + _usual_step(size)
    miss = np.abs(size - expected)
    noise = np.maximum(np.fmax(mean_miss(np.minimum(miss, 1), age, 24), mean_miss(miss, age, 3) / 2), 0.03)
    record = lagged(size, YEAR)
    for month in range(YEAR):
        record[:, month::YEAR] = np.fmax.accumulate(record[:, month::YEAR], axis=1)
    return [size, previous, expected, noise, record, lagged(np.fmax.accumulate(size, axis=1)), age]


def _usual_step(size: FloatGrid) -> FloatGrid:
    """The change into each month in earlier years: the median of three, which outvotes a pandemic."""
    step = size - lagged(size)
    usual = median_of_three_years(step)
    for fewer in (*(lagged(step, YEAR * years) for years in (1, 2, 3)), np.zeros(1)):
        usual = np.where(np.isnan(usual), fewer, usual)
    return np.asarray(usual)
