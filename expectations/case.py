"""A delivery laid beside its history, as grids of series by months, for the rules to measure."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from footfall.errors import DataError
from footfall.expectations.norms import Grid, Norms, earlier
from footfall.merging import Aligned, differs, month_numbers
from footfall.reading.delivery import first_days
from footfall.settings.gate import Gate

Mask = NDArray[np.bool_]
MAX_CELLS = 40_000_000  # checking takes about 400 bytes for each
RECENT = 12  # months; what is merely notable is reported for these only


@dataclass(frozen=True)
class Case:
    """A grid has a row for each name and a column for each month. NaN is unknown."""

    sides: Aligned
    settings: Gate
    numbers: NDArray[np.int64]  # each column's month, counted from the year 0
    stored: Grid
    delivered: Grid
    position: NDArray[np.int32]  # where in the delivery each figure is, or -1

    @classmethod
    def of(cls, sides: Aligned, settings: Gate) -> Self:
        old, new = month_numbers(sides.stored.month), month_numbers(sides.delivered.month)
        numbers = _calendar(np.union1d(pd.unique(old), pd.unique(new)))
        if len(sides.names) * len(numbers) > MAX_CELLS:
            raise DataError(
                f"{len(sides.names):,} series over {len(numbers):,} months are more than the limit of {MAX_CELLS:,} "
                "series-months. Leave out the oldest years, or split the series between stores."
            )
        stored, delivered = np.full((2, len(sides.names), len(numbers)), np.nan)
        position = np.full(stored.shape, -1, np.int32)
        stored[sides.stored.series.cat.codes, np.searchsorted(numbers, old)] = sides.stored.value
        cells = sides.delivered.series.cat.codes, np.searchsorted(numbers, new)
        delivered[cells], position[cells] = sides.delivered.value, sides.delivered.index
        return cls(sides, settings, numbers, stored, delivered, position)

    @cached_property
    def months(self) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(first_days(self.numbers))

    @cached_property
    def sent(self) -> Mask:
        return self.position >= 0

    @cached_property
    def held(self) -> Mask:
        return ~np.isnan(self.stored)

    @cached_property
    def known(self) -> Mask:
        return self.sent | self.held

    @cached_property
    def fresh(self) -> Mask:
        """New or changed. A figure that is only sent again was judged when it first came."""
        return self.sent & differs(self.delivered, self.stored)

    @cached_property
    def new(self) -> Mask:
        return self.sent & ~self.held

    @cached_property
    def changed(self) -> Mask:
        return self.fresh & self.held

    @cached_property
    def recent(self) -> Mask:
        return np.asarray(self.fresh & (self.numbers > self.numbers[-1] - RECENT))

    @cached_property
    def value(self) -> Grid:
        """The history as it would be after the merge."""
        return np.where(self.sent, self.delivered, self.stored)

    @cached_property
    def norms(self) -> Norms:
        return Norms(self.value)

    @cached_property
    def since(self) -> Grid:
        """Months since the series' previous figure."""
        return np.asarray(
            self.numbers - earlier(np.fmax.accumulate(np.where(self.known, self.numbers, np.nan), axis=1))
        )

    @property
    def first_delivery(self) -> bool:
        return bool(self.sides.stored.empty)

    def figures(self, where: Mask, **grids: NDArray[Any]) -> pd.DataFrame:
        """A row for each chosen cell, with its value in each of the grids."""
        series, month = np.nonzero(where)
        return pd.DataFrame(
            {
                "series": pd.Categorical.from_codes(series, self.sides.names),
                "month": self.months[month],
                "position": self.position[series, month],
                **{name: np.broadcast_to(grid, where.shape)[series, month] for name, grid in grids.items()},
            }
        )

    def by_month(self, where: Mask, **columns: NDArray[Any]) -> pd.DataFrame:
        """A row for each month that has a chosen cell, placed at the month's first figure in the delivery."""
        first = np.where(where & self.sent, self.position, np.iinfo(np.int32).max).min(axis=0)
        position = np.where((where & self.sent).any(axis=0), first, -1)
        return pd.DataFrame({"month": self.months, "position": position, **columns})[where.any(axis=0)]

    def whole(self, where: Mask, **numbers: Any) -> pd.DataFrame:
        """One row for the delivery, placed at the first chosen cell; or none, if no cell is chosen."""
        return self.by_month(where).head(1).assign(**numbers)

    def examples(self, series: Mask) -> str:
        """The first few of some series' names."""
        names = self.sides.names[series]
        return ", ".join([*names[:5], *["…"] * (len(names) > 5)])


def _calendar(numbers: NDArray[np.int64]) -> NDArray[np.int64]:
    """Every month from first to last, less whole years of any long gap: a mistyped year must not cost memory."""
    gaps = np.diff(numbers, prepend=numbers[0] - 1)
    steps = np.where(gaps > 36, 25 + (gaps - 25) % 12, gaps)
    return np.concatenate([np.arange(last - step + 1, last + 1) for last, step in zip(numbers, steps, strict=True)])
