"""A delivery laid beside its history, as grids of series by months, for the rules to measure."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from footfall.expectations.norms import Grid, Norms, earlier
from footfall.intake.aligning import Aligned, cell_table, differs
from footfall.reading.delivery import first_days
from footfall.settings.gate import Gate

Mask = NDArray[np.bool_]
RECENT = 12  # months; what is merely notable is reported for these only


@dataclass(frozen=True)
class Case:
    """A grid has a row for each name and a column for each month. NaN is unknown."""

    sides: Aligned
    settings: Gate
    numbers: NDArray[np.int64]  # each column's month, counted from the year 0
    stored: Grid
    value: Grid  # the history as it would be after the merge
    position: NDArray[np.int32]  # where in the delivery each figure is, or -1
    norms: Norms

    @classmethod
    def of(cls, sides: Aligned, settings: Gate) -> Self:
        value, position = sides.stored.copy(), np.full(sides.stored.shape, -1, np.int32)
        cells = sides.cells(sides.delivered)
        value.put(cells, sides.delivered.value)
        position.put(cells, sides.delivered.index)
        return cls(sides, settings, sides.numbers, sides.stored, value, position, Norms.of(value))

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
        return self.sent & differs(self.value, self.stored)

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
    def lately(self) -> "Case":
        """The recent months and the two years that lead up to them, for rules that judge no others."""
        months = RECENT + 25
        last = np.s_[..., -months:]
        grids = self.numbers[last], self.stored[last], self.value[last], self.position[last]
        return Case(self.sides, self.settings, *grids, self.norms.last(months))

    @cached_property
    def since(self) -> Grid:
        """Months since the series' previous figure."""
        numbers = self.numbers.astype(np.float32)
        return np.asarray(numbers - earlier(np.fmax.accumulate(np.where(self.known, numbers, np.nan), axis=1)))

    @property
    def first_delivery(self) -> bool:
        return self.sides.first_delivery

    def figures(self, where: Mask, **grids: NDArray[Any]) -> pd.DataFrame:
        """A row for each chosen cell, with its value in each of the grids."""
        return cell_table(self.sides.names, self.numbers, where, position=self.position, **grids)

    def by_month(self, where: Mask, **columns: NDArray[Any]) -> pd.DataFrame:
        """A row for each month that has a chosen cell, placed at the month's first figure in the delivery."""
        sent = where & self.sent
        position = np.where(sent.any(axis=0), self.position.min(axis=0, where=sent, initial=2**31 - 1), -1)
        return pd.DataFrame({"month": self.months, "position": position, **columns})[where.any(axis=0)]

    def whole(self, where: Mask, **numbers: Any) -> pd.DataFrame:
        """One row for the delivery, placed at the first chosen cell; or none, if no cell is chosen."""
        return self.by_month(where).head(1).assign(**numbers)

    def examples(self, series: Mask) -> str:
        """The first few of some series' names."""
        names = self.sides.names[series]
        return ", ".join([*names[:5], *["…"] * (len(names) > 5)])
