"""The part of a panel that a model is shown: the latest years of the series that are still going."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from footfall.history import DORMANT, IDLE
from footfall.history.hierarchy import Hierarchy
from footfall.history.imputation import imputed
from footfall.history.months import YEAR, Flags, Floats, Indices, after_last
from footfall.history.panel import Panel
from footfall.history.status import Status
from footfall.methods.batch import LENGTH
from footfall.settings.forecasting import Declared

SLIGHT = 0.1  # of a total: with more of it estimated or newly opened, its own past is no guide to it
NEARLY_ALL = 0.9  # of a total: before the parts that now make up so much had opened, it was another series


@dataclass(frozen=True)
class Context:
    panel: Panel[Declared]
    rows: Indices  # of the panel's leaves
    names: list[str]
    months: pd.DatetimeIndex
    values: Floats  # NaN unless the figure is counted

    @classmethod
    def of(cls, panel: Panel[Declared]) -> Self:
        values, status = panel.counted[:, -LENGTH:], panel.status[:, -LENGTH:]
        silence = (after_last(~np.isnan(panel.figures[:, -LENGTH:])) & (status != Status.CLOSED)).sum(1)
        departed = panel.omitted[:, -IDLE:].all(1)  # to forecast it would put back what the total has dropped
        rows = np.flatnonzero((silence <= DORMANT) & ~departed & ~np.isnan(values).all(1))
        return cls(panel, rows, panel.leaves[rows].tolist(), panel.months[-LENGTH:], values[rows])

    @cached_property
    def hierarchy(self) -> Hierarchy:
        """The panel's, with these series alone."""
        return self.panel.hierarchy.among(self.names)

    @property
    def first(self) -> int:
        """The first month, counted from January 1970."""
        return int(self.months[0].to_period("M").ordinal)

    def in_season(self, window: pd.DatetimeIndex) -> Flags:
        """Series by the months of a window that begins with the last year, whose closed season the others repeat."""
        return np.asarray(self.panel.status[self.rows, -YEAR:] != Status.OUT_OF_SEASON)[
            :, np.arange(len(window)) % YEAR
        ]

    def sums(self, driven: Floats) -> tuple[csr_array, Floats]:
        """The summing matrix and the values of the totals to forecast directly, with the drivers' effects taken out.

        They are demand as if every part were open and counted, since closures are applied after reconciling.
        """
        hierarchy = self.hierarchy
        distinct = {tuple(own): name for name, own in hierarchy.members.items() if name not in hierarchy.implied}
        summing = hierarchy.matrix([name for own, name in distinct.items() if len(own) > 1])
        if not summing.shape[0]:
            return summing, self.values[:0]
        cells = np.s_[self.rows, -LENGTH:]
        status, remainder = self.panel.status[cells], np.isin(self.names, list(hierarchy.remainders))[:, None]
        pinned = self.panel.awaited[cells] | (remainder & (status == Status.IGNORED))
        values = np.where(pinned, self.panel.known[cells], self.values) / driven
        values[(status == Status.NOT_YET_OPEN) | (status == Status.OUT_OF_SEASON)] = 0
        sums = summing @ imputed(values, np.isnan(values))
        sums[(summing @ np.nan_to_num(values) < (1 - SLIGHT) * sums) | (summing @ (status == Status.COUNTED) == 0)] = (
            np.nan
        )
        new = summing @ np.where(status[:, -YEAR - 1] == Status.NOT_YET_OPEN, np.nan_to_num(values[:, -1]), 0)
        grown = np.fmin(new, sums[:, -1] - sums[:, -YEAR - 1])  # a part that came out of a remainder adds nothing
        usable = np.flatnonzero(grown <= SLIGHT * sums[:, -1])
        latest = np.nansum(values[:, -YEAR:], 1, keepdims=True)
        sums[summing @ ((status == Status.NOT_YET_OPEN) * latest) > NEARLY_ALL * (summing @ latest)] = np.nan
        return summing[usable], sums[usable]
