"""How each series stands, month by month, as the reference filter and the series' neighbours see it."""

from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import scaled_dot_product_attention

from footfall.lightning_module import bank
from footfall.lightning_module.bank import CALENDAR, CYCLE, LEVEL, SEASON, SHOCK, SLOPE, f32
from footfall.lightning_module.calendar import calendar


class Near(NamedTuple):
    """Averages over a series' neighbours. `company` is 0 where it has none, and nears 1."""

    company: np.ndarray
    error: np.ndarray
    year_error: np.ndarray
    slope: np.ndarray
    shock: np.ndarray
    cycle: np.ndarray
    shape: np.ndarray
    proof: np.ndarray


def earlier(values: np.ndarray, months: int) -> np.ndarray:
    out = np.zeros_like(values)
    out[:, months:] = values[:, :-months]
    return out


def _since(happened: np.ndarray) -> np.ndarray:
    time = np.arange(happened.shape[1], dtype=f32)
    return np.asarray(time - np.maximum.accumulate(np.where(happened, time, 0), axis=1))


class Standing:
    """Arrays are series x months, in logs. Each month's entry comes from that month and earlier ones alone.

    `values` are positive and near 1, or NaN. `ahead` has a row of questions for each of the sorted `origins`.
    Series see those with the same `panel`.
    """

    def __init__(
        self, values: np.ndarray, first: int, origins: np.ndarray, ahead: np.ndarray, panel: np.ndarray
    ) -> None:
        self.values, self.logs, self.known = values, np.log(values), ~np.isnan(values)
        self.first, self.origins = first, origins
        self.origin, self.ahead = origins.repeat(ahead.shape[1]), ahead.ravel()
        self.days = calendar(first, values.shape[1] + max(ahead.max(), 12))
        self.filtered = bank.run(values, first, self.days, self.origin, self.ahead)
        state, self.scale = self.filtered.state, self.filtered.scale

        self.seen, self.gap = self.known.cumsum(1, dtype=f32), _since(self.known)
        self.peak = np.fmax.accumulate(np.nan_to_num(self.logs, nan=-7), axis=1)
        self.slope, self.shock = state[..., SLOPE], state[..., SHOCK]
        self.cycle = np.arcsinh(state[..., CYCLE] / self.scale)
        self.shocked = np.abs(self.shock) > 0.12 + self.scale
        self.age = _since(~self.shocked)
        mean = state[..., SEASON:CALENDAR].mean(2)
        self.level, self.seasons = state[..., LEVEL] + mean + self.shock, state[..., SEASON:CALENDAR] - mean[..., None]
        self.spread = np.sqrt((self.seasons**2).mean(2)) + f32(1e-3)
        self.shape = self.seasons / self.spread[..., None]
        self.effects = state[..., CALENDAR:]
        self.effects_doubt = self.scale[..., None] * np.sqrt(self.filtered.doubt[..., CALENDAR:].clip(1e-3))
        self.proof = self.effects / self.effects_doubt

        # Each filter's errors, a month and a year ahead.
        self.scored = (self.known & (earlier(self.seen, 1) > 0)).astype(f32)
        self.year_scored = (self.known & (earlier(self.seen, 12) > 9)).astype(f32)
        unit, year_unit = (
            self.scale * np.sqrt(self.filtered.variance.clip(1, 400)),
            2 * self.scale + 0.2 * abs(self.shock),
        )
        self.errors = self._errors(earlier(self.filtered.next_month, 1), self.scored / unit)
        self.year_errors = self._errors(earlier(self.filtered.next_year, 12), self.year_scored / year_unit)
        self.error, self.year_error = self.errors[..., 0], self.year_errors[..., 0]

        self.others = (panel[:, None] == panel) & ~np.eye(len(panel), dtype=bool)
        self.near = near = self._neighbours()
        self.overlap, self.accord = (near.shape * self.shape).mean(2), (near.shape**2).mean(2) + f32(1e-3)
        borrowed = near.shape * (self.overlap / self.accord)[..., None]
        self.pull = (borrowed - self.shape) * (self.spread * near.company)[..., None]  # toward the neighbours' seasons

    def this_month(self, seasons: np.ndarray) -> np.ndarray:
        time = np.arange(seasons.shape[1])
        return seasons[:, time, (self.first + time) % 12]

    def _errors(self, forecasts: np.ndarray, weight: np.ndarray) -> np.ndarray:
        return np.asarray(np.arcsinh((np.nan_to_num(self.logs)[..., None] - forecasts) * weight[..., None]))

    def _neighbours(self) -> Near:
        """Attention, with nothing learnt: series whose seasons have a like shape count most."""
        own = np.stack([np.ones_like(self.slope), self.error, self.year_error, self.slope, self.shock, self.cycle], 2)
        shared = np.concatenate([own, self.shape, self.proof], 2) * (self.seen > 0)[..., None]
        nobody = ((0, 1), (0, 0), (0, 0))  # a last, empty neighbour takes the weight where none is alike
        keys, table = (torch.from_numpy(np.pad(a, nobody)).transpose(0, 1) for a in (self.shape, shared))
        bias = torch.from_numpy(np.pad(np.where(self.others, 0, -np.inf), ((0, 0), (0, 1)), constant_values=1.5))
        mean = scaled_dot_product_attention(keys[:, :-1], keys, table, bias.float(), scale=0.5).transpose(0, 1).numpy()
        return Near._make([*np.moveaxis(mean[..., :6], 2, 0), mean[..., 6:18], mean[..., 18:]])
