"""A history as one array of series by months, which is how the model reads it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from footfall.history import DORMANT, as_of, cut, names_in, tidy, within
from footfall.settings.forecasting import Forecasting

BLOCK = 1_000_000  # rows of a history that are looked up at once
CONTEXT = 168  # months that the model reads
RECENT = 12  # past months for which a missing figure is estimated, so that this year's total is whole


def spread(history: pd.DataFrame, names: Sequence[str], months: pd.DatetimeIndex) -> np.ndarray:
    """Series x months of values, NaN where there is none."""
    index = pd.Index(names)
    values = np.full((len(names) + 1, len(months) + 1), np.nan)  # what is not wanted lands on the last row or column
    for start in range(0, len(history), BLOCK):
        rows = history[start : start + BLOCK]
        codes, present = pd.factorize(rows.series)
        values[index.get_indexer(present.astype(str))[codes], months.get_indexer(rows.month)] = rows.value
    return values[:-1, :-1]


def grid(history: pd.DataFrame) -> pd.DataFrame:
    """A row a series and a column for every month, reported or not."""
    names = names_in(history)
    months = pd.date_range(history.month.min(), history.month.max(), freq="MS")
    return pd.DataFrame(spread(history, names, months), names, months)


def after_last(happened: np.ndarray) -> np.ndarray:
    """Series x months: those that follow the last one in which it happened."""
    return ~np.logical_or.accumulate(happened[:, ::-1], 1)[:, ::-1]


@dataclass(frozen=True)
class Panel:
    history: pd.DataFrame  # up to the as-of month
    names: list[str]  # the series to forecast
    months: pd.DatetimeIndex
    values: np.ndarray  # NaN where missing, ignored or closed

    @classmethod
    def of(cls, history: pd.DataFrame, settings: Forecasting) -> Self:
        history = tidy(history)
        last = as_of(history, settings.closures)
        history = cut(history, last)
        length = len(pd.date_range(history.month.min(), last, freq="MS"))
        months = pd.date_range(end=last, periods=min(max(length, RECENT + 1), CONTEXT), freq="MS", unit="us")
        names = names_in(history).tolist()
        values = spread(history, names, months)
        closed = within(settings.closures, names, months)
        active = (after_last(~np.isnan(values)) & ~closed).sum(1) <= DORMANT
        values[closed | within(settings.ignore, names, months)] = np.nan
        kept = active & ~np.isnan(values).all(1)
        return cls(history, [name for name, keep in zip(names, kept, strict=True) if keep], months, values[kept])

    @property
    def first(self) -> int:
        """The first month, counted from January 1970."""
        return int(self.months[0].to_period("M").ordinal)
