"""The state of each series, month by month, from the reference filter and from the series' neighbours."""

from typing import NamedTuple

import numpy as np

from footfall.lightning_module import filters
from footfall.lightning_module.calendar import calendar
from footfall.lightning_module.filters import CALENDAR, CYCLE, LEVEL, SEASON, SHOCK, SLOPE, f32

NOBODY = f32(np.exp(1.5))  # the weight of an empty neighbour, which has the most where no other is alike


class NeighbourMeans(NamedTuple):
    """Weighted means of FilterFeatures over the other series of a panel. They shrink to 0 where none is alike."""

    weight: np.ndarray  # the total, from 0 to 1
    error: np.ndarray
    year_error: np.ndarray
    slope: np.ndarray
    shock: np.ndarray
    cycle: np.ndarray
    shocked: np.ndarray
    growth: np.ndarray
    drawdown: np.ndarray
    shape: np.ndarray
    effect_scores: np.ndarray


def previous(values: np.ndarray, months: int) -> np.ndarray:
    """The values of that many months before, along the second axis; 0 before the first."""
    out = np.zeros_like(values)
    out[:, months:] = values[:, :-months]
    return out


def months_since(happened: np.ndarray) -> np.ndarray:
    time = np.arange(happened.shape[1], dtype=f32)
    return np.asarray(time - np.maximum.accumulate(np.where(happened, time, 0), axis=1))


def trailing_mean(values: np.ndarray, months: int) -> np.ndarray:
    """The mean of the known values among the last `months`; NaN where there is none."""
    total, count = np.nan_to_num(values).cumsum(1, dtype=float), (~np.isnan(values)).cumsum(1)
    count = count - previous(count, months)
    return np.asarray((total - previous(total, months)) / np.where(count, count, np.nan), f32)


class FilterFeatures:
    """Arrays are series x months, in logs. Each month's entry comes from that month and earlier ones alone.

    `values` are positive and near 1, or NaN. `ahead` has a row of horizons for each of the sorted `origins`.
    Series with the same `panel` are neighbours.
    """

    def __init__(
        self, values: np.ndarray, first: int, origins: np.ndarray, ahead: np.ndarray, panel: np.ndarray
    ) -> None:
        self.values, self.logs, self.known = values, np.log(values), ~np.isnan(values)
        self.first, self.origins, self.panel = first, origins, panel
        self.origin, self.ahead = origins.repeat(ahead.shape[1]), ahead.ravel()
        self.days = calendar(first, values.shape[1] + max(ahead.max(), 12))
        self.filtered = filters.run(values, first, self.days, self.origin, self.ahead)
        state, self.scale = self.filtered.state, self.filtered.scale

        self.seen, self.gap = self.known.cumsum(1, dtype=f32), months_since(self.known)
        self.peak = np.fmax.accumulate(np.nan_to_num(self.logs, nan=-7), axis=1)
        self.slope, self.shock = state[..., SLOPE], state[..., SHOCK]
        self.cycle = np.arcsinh(state[..., CYCLE] / self.scale)
        self.shocked = np.abs(self.shock) > 0.12 + self.scale
        self.shock_age = months_since(~self.shocked)
        mean = state[..., SEASON:CALENDAR].mean(2)
        self.level, self.seasons = state[..., LEVEL] + mean + self.shock, state[..., SEASON:CALENDAR] - mean[..., None]
        self.amplitude = np.sqrt((self.seasons**2).mean(2)) + f32(1e-3)
        self.shape = self.seasons / self.amplitude[..., None]
        self.effects = state[..., CALENDAR:]
        self.effects_sd = self.scale[..., None] * np.sqrt(self.filtered.state_variance[..., CALENDAR:].clip(1e-3))
        self.effect_scores = self.effects / self.effects_sd

        self.year_level = trailing_mean(self.logs, 12)
        self.best_year = np.fmax.accumulate(np.where(self.seen > 11, self.year_level, np.nan), axis=1)
        self.drawdown = np.nan_to_num(self.level + state[..., CYCLE] - self.best_year)
        self.growth = np.arcsinh(5 * self.change(self.year_level, 12))

        # Each filter's errors, a month and a year ahead.
        self.scored = (self.known & (previous(self.seen, 1) > 0)).astype(f32)
        self.year_scored = (self.known & (previous(self.seen, 12) > 9)).astype(f32)
        unit = self.scale * np.sqrt(self.filtered.variance.clip(1, 400))
        year_unit = 2 * self.scale + 0.2 * abs(self.shock)
        self.errors = self._errors(previous(self.filtered.next_month, 1), self.scored / unit)
        self.year_errors = self._errors(previous(self.filtered.next_year, 12), self.year_scored / year_unit)
        self.error, self.year_error = self.errors[..., 0], self.year_errors[..., 0]

        self.neighbours = others = self._neighbour_means()
        self.shape_overlap, self.shape_agreement = (others.shape * self.shape).mean(2), (others.shape**2).mean(2) + 1e-3
        borrowed = others.shape * (self.shape_overlap / self.shape_agreement)[..., None]
        self.season_pull = (borrowed - self.shape) * (self.amplitude * others.weight)[..., None]

    def change(self, values: np.ndarray, months: int) -> np.ndarray:
        """The difference from that many months before; 0 where either is unknown."""
        return np.asarray(np.nan_to_num(values - previous(values, months)) * (previous(self.seen, months) > 0))

    def this_month(self, seasons: np.ndarray) -> np.ndarray:
        """Of series x months x 12, each month's own entry."""
        time = np.arange(seasons.shape[1])
        return seasons[:, time, (self.first + time) % 12]

    def _errors(self, forecasts: np.ndarray, weight: np.ndarray) -> np.ndarray:
        return np.asarray(np.arcsinh((np.nan_to_num(self.logs)[..., None] - forecasts) * weight[..., None]))

    def _neighbour_means(self) -> NeighbourMeans:
        """Attention with nothing learnt: series whose seasons have a like shape count most."""
        scalars = [getattr(self, name) for name in NeighbourMeans._fields[1:-2]]
        own = np.stack([np.ones_like(self.slope), *scalars], 2)
        shared = np.concatenate([own, self.shape, self.effect_scores], 2) * (self.seen > 0)[..., None]
        keys, table = (np.ascontiguousarray(a.swapaxes(0, 1)) for a in (self.shape, np.dstack([shared, own[..., 0]])))
        others = ((self.panel[:, None] == self.panel) & ~np.eye(len(self.panel), dtype=bool)).astype(f32)
        for months in (np.s_[start : start + 4] for start in range(0, len(keys), 4)):  # so few stay in the cache
            weights = np.exp(keys[months] / 2 @ keys[months].mT.copy())
            weights *= others
            table[months] = weights @ table[months]
        mean = (table[..., :-1] / (table[..., -1:] + NOBODY)).swapaxes(0, 1)
        columns, shape, effect_scores = np.split(mean, [own.shape[2], own.shape[2] + 12], 2)
        return NeighbourMeans._make([*np.moveaxis(columns, 2, 0), shape, effect_scores])
