"""What would have happened without an event: a forecast from the history that came before it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from footfall import forecasting
from footfall.distribution.quantiles import Distribution
from footfall.events.controls import fitted_index
from footfall.events.grids import block
from footfall.history.months import Flags, Floats, Indices, months_between
from footfall.history.panel import Panel
from footfall.methods import Method
from footfall.parallel import by_rows
from footfall.settings.forecasting import Forecasting


@dataclass(frozen=True)
class Counterfactual:
    series: pd.Index
    distribution: Distribution
    columns: Indices
    """The distribution's column for each of `months`."""
    months: pd.DatetimeIndex
    index: pd.DataFrame
    """The index of controls, by series and month, which scales the distribution. Empty without controls."""

    @classmethod
    def of(cls, past: Panel[Forecasting], model: Method, months: pd.DatetimeIndex, index: pd.DataFrame) -> Self:
        seen = forecasting.predict(_divided(past, index), model, months_between(past.months[-1], months[-1]))
        coming = replace(seen.distribution, shift=np.zeros((1, 1)))  # only past months had one, and it is large
        return cls(pd.Index(seen.hierarchy.leaves), coming, seen.window.get_indexer(months), months, index)

    @property
    def centre(self) -> pd.DataFrame:
        return pd.DataFrame(self.distribution.centre[:, self.columns], self.series, copy=False)

    def expected(self, names: Sequence[str]) -> Floats:
        return scaled(np.array(self.centre.reindex(names)), self.index, names, self.months)

    def bound(self, names: Sequence[str], chance: float) -> Floats:
        """Series by month: the figure that each stays below with that probability."""

        def bounds(rows: Indices) -> Floats:
            return self.distribution.take(rows).bounds([chance])[:, self.columns, 0]

        return scaled(by_rows(bounds, self.series.get_indexer(names)), self.index, names, self.months)

    def counting(self, names: Sequence[str], counted: Flags, later: Floats) -> Distribution:
        """For drawing those series' paths: with the effects of later events, and zero where a month is not counted."""
        whole, count = self.distribution, counted.shape[1]
        rows, columns = self.series.get_indexer(names), self.columns[:count]

        def placed(values: np.ndarray) -> np.ndarray:
            grid = np.zeros(whole.centre.shape, values.dtype)
            grid[np.ix_(rows, columns)] = values
            return grid

        scale = whole.scale * placed(scaled(counted, self.index, names, self.months[:count]))
        return replace(whole, scale=scale, shift=placed(later * counted) if later.any() else whole.shift)


def control_index(
    past: Panel[Forecasting], names: Sequence[str], controls: pd.DataFrame, months: pd.DatetimeIndex
) -> pd.DataFrame:
    """The index of controls for each of those series, from the history's first month to the last of `months`."""
    if controls.empty:
        return pd.DataFrame()
    span = pd.date_range(past.months[0], months[-1], freq="MS")
    own = pd.DataFrame(past.counted, past.leaves, past.months).reindex(index=names)
    return fitted_index(own, controls.reindex(columns=span))


def _divided(past: Panel[Forecasting], index: pd.DataFrame) -> Panel[Forecasting]:
    """The past divided by the index of controls. Quotients have no totals to be reconciled with."""
    if index.empty:
        return past
    figures = past.figures / np.nan_to_num(block(index, past.leaves, past.months), nan=1.0)
    return replace(past, figures=figures, hierarchy=replace(past.hierarchy, members={}))


def scaled(values: np.ndarray, index: pd.DataFrame, names: Sequence[str], months: pd.DatetimeIndex) -> Floats:
    """Undo `_divided`, on values by series and month."""
    if index.empty:
        return values
    factors = np.nan_to_num(block(index, names, months), nan=1.0)
    return np.asarray(values * factors)
