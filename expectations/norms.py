"""What a series' earlier months lead one to expect of each month. No model: it has to be instant and explicable."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Grid = NDArray[np.float64]


def earlier(grid: NDArray[Any], months: int = 1, fill: float = np.nan) -> NDArray[Any]:
    """The grid as it stood some months before each month (or after, for a negative number)."""
    moved = np.full_like(grid, fill)
    if months > 0:
        moved[:, months:] = grid[:, :-months]
    else:
        moved[:, :months] = grid[:, -months:]
    return moved


def trailing_sum(grid: NDArray[Any], months: int) -> Grid:
    """The sum over the months before each month."""
    total = earlier(np.nancumsum(grid, axis=1, dtype=float), fill=0)
    return np.asarray(total - earlier(total, months, fill=0))


def trailing_mean(grid: Grid, months: int) -> Grid:
    return trailing_sum(grid, months) / trailing_sum(~np.isnan(grid), months)


def median(grid: Grid, where: NDArray[np.bool_]) -> Grid:
    """Each month's median over the chosen series."""
    months = where.any(axis=0)
    middle = np.full(grid.shape[1], np.nan)
    chosen = np.sort(np.where(where[:, months], grid[:, months], np.nan), axis=0)
    count = (~np.isnan(chosen)).sum(axis=0, keepdims=True)
    middle[months] = np.take_along_axis(chosen, np.r_[(count - 1) // 2, count // 2], axis=0).mean(axis=0)
    return middle


def rounded(grid: NDArray[Any], digits: int = 3) -> Grid:
    """To a few significant digits, for wording an estimate."""
    return np.array([float(f"{number:.{digits}g}") for number in grid])


@dataclass(frozen=True)
class Norms:
    """Each is a grid that uses only the months before the month in question. Sizes are natural logarithms."""

    value: Grid

    @cached_property
    def size(self) -> Grid:
        """A zero says that the place was shut, and nothing about its size."""
        return np.log(np.where(self.value > 0, self.value, np.nan))

    @cached_property
    def previous(self) -> Grid:
        """The size in the latest month that had one."""
        return earlier(pd.DataFrame(self.size).ffill(axis=1).to_numpy())

    @cached_property
    def year_ago(self) -> Grid:
        return earlier(self.size, 12)

    @cached_property
    def expected(self) -> Grid:
        """The previous size, moved as it moved at this time of year: the median of three years outvotes a pandemic."""
        step = self.size - earlier(self.size)
        one, two, three = (earlier(step, 12 * years) for years in (1, 2, 3))
        usual = np.maximum(np.minimum(one, two), np.minimum(np.maximum(one, two), three))
        for fewer in (one, two, three, np.zeros(1)):
            usual = np.where(np.isnan(usual), fewer, usual)
        return np.asarray(self.previous + usual)

    @cached_property
    def surprise(self) -> Grid:
        return self.size - self.expected

    @cached_property
    def noise(self) -> Grid:
        """The usual surprise: over two years, or over the last three months where those were wilder."""
        miss = np.abs(self.surprise)
        return np.maximum(np.fmax(self.typical(np.minimum(miss, 1), 24), self.typical(miss, 3) / 2), 0.03)

    @cached_property
    def record(self) -> Grid:
        """The largest size at this time of any earlier year. A reopening returns towards it, however low it starts."""
        best = self.year_ago.copy()
        for month in range(12):
            best[:, month::12] = np.fmax.accumulate(best[:, month::12], axis=1)
        return best

    @cached_property
    def peak(self) -> Grid:
        return earlier(np.fmax.accumulate(self.size, axis=1))

    @cached_property
    def age(self) -> Grid:
        """How many months with visitors came before."""
        return earlier(np.cumsum(self.value > 0, axis=1, dtype=float), fill=0)

    def typical(self, miss: Grid, months: int) -> Grid:
        """The mean miss in the months before. The first year's misses are only its seasons, so they are a stopgap."""
        seasoned = trailing_mean(np.where(self.age > 12, miss, np.nan), months)
        return np.where(self.age > 13, seasoned, trailing_mean(miss, months))
