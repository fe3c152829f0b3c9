"""What would have happened without an event: a forecast from the history that came before it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.polynomial.hermite_e import hermegauss

from footfall import forecasting
from footfall.events.controls import index_of
from footfall.events.figures import Floats, Places, between, block, shifted
from footfall.forecasting import Outlook
from footfall.forecasting.distribution import at
from footfall.forecasting.panel import grid
from footfall.forecasting.prediction import Model
from footfall.history import as_of, cut
from footfall.settings.forecasting import Forecasting, Span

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
        if history.series.nunique() > NEIGHBOURS:
            others = history.series[~history.series.isin(names)].unique()[NEIGHBOURS:]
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
    outlook: Outlook
    months: pd.DatetimeIndex
    index: pd.DataFrame
    """Of the controls, by series and month: it scales the outlook. Empty without controls."""

    @classmethod
    def of(cls, past: Past, model: Model, months: pd.DatetimeIndex, index: pd.DataFrame) -> Self:
        horizon = between(as_of(past.history), months[-1])
        return cls(forecasting.predict(divided(past.history, index), model, past.settings, horizon), months, index)

    @cached_property
    def centre(self) -> pd.DataFrame:
        """Each month's mean over the error that passes, with the error that lasts at its median.

        These add up to the middle of a total's distribution. Medians would not: for a noisy series they sum to a
        seventh less than it, which would read as a gain.
        """
        spread = self.outlook.distribution
        quantiles, passing = spread.quantiles[:, self._columns], np.sqrt(1 - spread.persistence[:, self._columns, None])
        scores, weights = hermegauss(7)
        means = sum(
            weight * at(quantiles, score * passing)[..., 0] for score, weight in zip(scores, weights, strict=True)
        )
        return pd.DataFrame(means / weights.sum(), self.outlook.series)

    def expected(self, names: Sequence[str]) -> Floats:
        return scaled(np.array(self.centre.reindex(names)), self.index, names, self.months)

    def band(self, names: Sequence[str]) -> Floats:
        """Series by month by the two ends of its 80 % interval."""
        bounds = self.outlook.distribution.bounds([0.1, 0.9])[
            np.ix_(self.centre.index.get_indexer(names), self._columns)
        ]
        return scaled(bounds, self.index, names, self.months)

    def paths(self, names: Sequence[str], count: int) -> Floats:
        """Series by month by sample, for the first `count` months."""
        drawn = self.outlook.distribution.paths(self.centre.index.get_indexer(names), self._columns[:count])
        return scaled(drawn, self.index, names, self.months[:count])

    @cached_property
    def _columns(self) -> Places:
        return np.asarray(self.outlook.window.get_indexer(self.months))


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
    factors = np.nan_to_num(block(index, names, months), nan=1.0)
    return values * np.expand_dims(factors, tuple(range(2, values.ndim)))
