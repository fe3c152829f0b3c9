"""What would have happened without an event: a forecast from the history that came before it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.polynomial.hermite_e import hermegauss

from footfall import forecasting
from footfall.distribution.prediction import Model
from footfall.distribution.quantiles import Distribution, at
from footfall.events.controls import index_of
from footfall.events.figures import Flags, Floats, Places, between, block, shifted
from footfall.history import as_of, cut, names_in
from footfall.history.panel import grid
from footfall.settings.forecasting import Forecasting, Span

VERY_MANY = 20_000  # series
NEIGHBOURS = 500  # untouched series to forecast alongside: an event at one site must not cost as much as 100,000


@dataclass(frozen=True)
class Past:
    """All that a counterfactual is given. Nothing from the event's start onward gets past `before`."""

    history: pd.DataFrame
    settings: Forecasting

    @classmethod
    def before(cls, start: pd.Timestamp, history: pd.DataFrame, names: Sequence[str], settings: Forecasting) -> Self:
        last = shifted(start, -1)
        history = cut(history, last)
        present = names_in(history)
        if len(others := present[~present.isin(names)][NEIGHBOURS:]):
            history = history[~history.series.isin(others)].reset_index(drop=True)

        def earlier(spans: tuple[Span, ...]) -> tuple[Span, ...]:
            month = f"{last:%Y-%m}"
            begun = (span for span in spans if span.start <= month)
            return tuple(span.model_copy(update={"end": min(span.end or span.start, month)}) for span in begun)

        # Drivers stay behind, as the event may have hit them too. So does all that does not change a forecast.
        chosen = {name: getattr(settings, name) for name in ("model", "retrain", "seed", "accelerator")}
        return cls(history, Forecasting(ignore=earlier(settings.ignore), closures=earlier(settings.closures), **chosen))

    def under(self, **settings: object) -> Self:
        return type(self)(self.history, self.settings.model_copy(update=settings))


@dataclass(frozen=True)
class Counterfactual:
    series: pd.Index
    distribution: Distribution
    columns: Places
    """Where the distribution has `months`."""
    months: pd.DatetimeIndex
    index: pd.DataFrame
    """Of the controls, by series and month: it scales the distribution. Empty without controls."""

    @classmethod
    def of(cls, past: Past, model: Model, months: pd.DatetimeIndex, index: pd.DataFrame) -> Self:
        horizon = between(as_of(past.history, past.settings.closures), months[-1])
        seen = forecasting.predict(divided(past.history, index), model, past.settings, horizon)
        # In a very large run this is the largest array, and is kept to the end. Comparisons allow for the rounding.
        precision = np.float32 if len(seen.series) > VERY_MANY else np.float64
        compact = replace(seen.distribution, quantiles=seen.distribution.quantiles.astype(precision, copy=False))
        return cls(pd.Index(seen.series), compact, seen.window.get_indexer(months), months, index)

    @cached_property
    def centre(self) -> pd.DataFrame:
        """Each month's mean over the error that passes, with the error that lasts at its median.

        These add up to the middle of a total's distribution. Medians would not: for a noisy series they sum to a
        seventh less than it, which would read as a gain.
        """
        quantiles, passing = self.distribution.quantiles, np.sqrt(1 - self.distribution.persistence)
        scores, weights = hermegauss(7)
        means = [at(quantiles[:, month], scores * passing[:, month, None]) @ weights for month in self.columns]
        return pd.DataFrame(np.transpose(means) / weights.sum(), self.series)

    def expected(self, names: Sequence[str]) -> Floats:
        return scaled(np.array(self.centre.reindex(names)), self.index, names, self.months)

    def band(self, names: Sequence[str]) -> Floats:
        """Series by month by the two ends of its 80 % interval."""
        bounds = self.distribution.bounds([0.1, 0.9])[np.ix_(self.series.get_indexer(names), self.columns)]
        return scaled(bounds, self.index, names, self.months)

    def paths(self, names: Sequence[str], counted: Flags, later: Floats, summed: bool) -> Floats:
        """Series by month by sample: with the effects of later events, and zero in the months that are not counted."""
        count = counted.shape[1]
        scale = scaled(counted.astype(float), self.index, names, self.months[:count])
        rows = self.series.get_indexer(names)
        return self.distribution.paths(rows, self.columns[:count], summed, scale, later * counted)


def followed(past: Past, names: Sequence[str], controls: pd.DataFrame, months: pd.DatetimeIndex) -> pd.DataFrame:
    """The index of controls for each of those series, from the history's first month to the last of `months`."""
    if controls.empty:
        return pd.DataFrame()
    span = pd.date_range(past.history.month.min(), months[-1], freq="MS")
    return index_of(
        grid(past.history).reindex(index=names, columns=span[span < months[0]]), controls.reindex(columns=span)
    )


def divided(history: pd.DataFrame, index: pd.DataFrame) -> pd.DataFrame:
    if index.empty:
        return history
    rows, columns = index.index.get_indexer(history.series), index.columns.get_indexer(history.month)
    return history.assign(value=history.value / np.where(rows < 0, 1, index.to_numpy()[rows, columns]))


def scaled(values: Floats, index: pd.DataFrame, names: Sequence[str], months: pd.DatetimeIndex) -> Floats:
    """Undo `divided`, on values by series and month, and whatever follows."""
    if index.empty:
        return values
    factors = np.nan_to_num(block(index, names, months), nan=1.0)
    return values * np.expand_dims(factors, tuple(range(2, values.ndim)))
