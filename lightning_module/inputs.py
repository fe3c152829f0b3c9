"""What the network is given: each series' recent months, and queries about months ahead of some origins.

The factors and offsets here only bring each feature to about unit size.
"""

from typing import NamedTuple, Self

import numpy as np
import torch
from numpy import arcsinh as asinh
from torch import Tensor

from footfall.lightning_module.calendar import LEAP, OCCASIONS
from footfall.lightning_module.features import FilterFeatures, months_since, previous, trailing_mean
from footfall.lightning_module.filters import FILTERS, SEASON, f32, running_mean

HOLIDAYS = OCCASIONS.shape[1]  # the first terms
TERMS = 2 * HOLIDAYS + 8
CANDIDATES = FILTERS + 10
PAST_FEATURES, HORIZON_FEATURES = 3 * FILTERS + 53, CANDIDATES + TERMS + 2 * HOLIDAYS + 19
SIGNATURE = 24  # months of errors by which series are matched


class Batch(NamedTuple):
    """Every tensor has a row a series. Each origin has as many queries as the next, and a panel shares them."""

    panel: Tensor  # series with the same number see each other
    past: Tensor  # months x PAST_FEATURES
    origins: Tensor  # places in `past`
    signature: Tensor  # origins x SIGNATURE: the latest errors, as a unit vector
    ahead: Tensor  # queries: months from the origin
    horizon_features: Tensor  # queries x HORIZON_FEATURES
    candidates: Tensor  # queries x CANDIDATES: simple forecasts in logs, less the anchor
    terms: Tensor  # queries x TERMS: corrections that the network may apply
    anchor: Tensor  # queries, as are the rest: the reference filter's forecast
    log_scale: Tensor  # the size of its likely error, in logs
    unit_scale: Tensor  # the size of a usual error, outside logs

    def asking(self, origins: np.ndarray | slice, queries: np.ndarray | slice) -> Self:
        """With some of the origins, and as many queries for each of those as for the next."""
        by_origin, by_query = (part[:, origins] for part in self[2:4]), (part[:, queries] for part in self[4:])
        return type(self)(self.panel, self.past, *by_origin, *by_query)


def normalise(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Positive values near 1, with the mean and the offset that make them so.

    A series with many zeros gets a larger offset. Only its first two years count, or in training the depth
    of a zero would tell how long a closure is going to last.
    """
    known = ~np.isnan(values)
    mean = np.nansum(values, 1, keepdims=True) / np.maximum(known.sum(1, keepdims=True), 1)
    zeros = ((values == 0) & (known.cumsum(1) <= 24)).sum(1, keepdims=True) / 24
    offset = 0.003 + 0.15 * np.minimum(zeros, 0.3)
    return (values / np.where(mean > 0, mean, 1) + offset).astype(f32), mean, offset


def _past_features(s: FilterFeatures, skip: int) -> np.ndarray:
    error, others, season = s.error, s.neighbours, s.this_month(s.shape)
    change, growth = s.change(s.logs, 1), s.change(s.logs, 12)
    excess, year_excess = (sizes - sizes[..., :1] for sizes in (np.abs(s.errors), np.abs(s.year_errors)))
    settled = s.scored * np.where(s.seen > 12, f32(1), f32(0.1)) * np.where(s.shocked, f32(0.3), f32(1))
    near_zero = s.logs < s.peak - 4.5
    moments = [
        abs(error), abs(s.year_error), s.year_error, asinh(error) ** 3 / 2,  # size, bias and skew of the errors
        error * previous(error, 1), error * previous(error, 12), error * others.error,  # what they go together with
        error * previous(others.error, 1), error * previous(season, 12), abs(error) * season,
        error * asinh(s.this_month(previous(s.season_pull, 1)) / s.scale),
        asinh(5 * abs(change)), asinh(5 * growth), asinh(5 * abs(growth)), near_zero, s.shocked,
    ]  # fmt: skip
    now = [
        s.known, np.log1p(s.gap), np.log1p(s.seen) - 3.5, np.exp(-s.seen / 12),  # how much is known
        np.log(s.scale) + 2.5, np.log(s.filtered.variance.clip(0.3)) / 2, error, s.year_error,  # noise
        asinh(s.shock / s.scale) / 2, asinh(2 * s.shock), np.log1p(s.shock_age) / 2, asinh(s.level - s.peak),  # shock
        asinh(3 * s.drawdown), np.log1p(months_since(s.drawdown > -0.3)) / 2, np.log1p(months_since(~near_zero)),
        asinh(12 * s.slope / s.scale), asinh(100 * s.slope), asinh(3 * change), asinh(3 * growth), s.cycle,  # trend
        s.growth, asinh(2 * s.change(s.year_level, 36)), asinh(s.change(s.level, 1) / s.scale),
        np.log(s.amplitude + 0.02) + 1.5, asinh(s.amplitude / s.scale) - 1, season,  # season
        others.weight, others.error, others.year_error, asinh(100 * others.slope), asinh(2 * others.shock),
        others.cycle, others.shocked, others.growth, asinh(3 * others.drawdown),
        s.shape_overlap / np.sqrt(s.shape_agreement), s.shape_agreement,
    ]  # fmt: skip
    parts = [
        4 * running_mean(excess, settled, 0.02)[:, skip:],  # each filter's errors over the reference's: for years,
        2 * running_mean(excess, s.scored, 0.2)[:, skip:],  # lately,
        2 * running_mean(year_excess, s.year_scored, 0.04)[:, skip:],  # and in forecasting a year ahead
        2 * running_mean(np.stack(moments, 2, dtype=f32), settled, 0.03)[:, skip:],
        np.stack([column[:, skip:] for column in now], 2, dtype=f32),
    ]
    return np.asarray(np.concatenate(parts, 2) * (s.seen[:, skip:, None] > 0))


def _at(values: np.ndarray, months: np.ndarray, before: float = 0.0) -> np.ndarray:
    """Those columns, with `before` for any that precede the first."""
    return np.where(months >= 0, values[:, months.clip(0)], f32(before))


def _naive_candidates(s: FilterFeatures, same_month: np.ndarray, trend: np.ndarray) -> np.ndarray:
    """Forecasts from the figures of the same month in past years, which no filter has smoothed. NaN if unknown."""
    origin, years = s.origin, ((s.ahead + 11) // 12).astype(f32)
    past = _at(s.logs, same_month, np.nan)
    last_year = past[..., 0]
    growth = s.logs - np.where(previous(s.seen, 12) > 0, previous(s.logs, 12), np.nan)
    rise = trailing_mean(s.values * -np.expm1(-growth), 6)[:, origin]
    seasons = past[..., :3] - _at(s.year_level, np.minimum(same_month[:, :3] + 6, origin[:, None]))
    columns = [
        last_year,
        *(last_year + trailing_mean(growth, months)[:, origin] * np.sqrt(years) for months in (3, 12)),
        np.log(np.maximum(np.exp(last_year) + rise * years, 0.003)),
        *(trend + seasons[..., year] for year in range(3)),
        trend + np.sort(seasons, 2)[..., 1],
        np.fmax.reduce(past, 2),
        s.logs[:, origin],
    ]
    return np.stack(columns, 2).clip(-7, 7)


def describe(s: FilterFeatures, months: int) -> Batch:
    """The network's inputs, with the last `months` for the LSTM to read."""
    origin, target, others = s.origin, s.origin + s.ahead, s.neighbours
    month, same_month = (s.first + target) % 12, (origin - (-s.ahead) % 12)[:, None] - 12 * np.arange(5)
    ahead, shock, drawdown = s.ahead.astype(f32) + s.gap[:, origin], s.shock[:, origin], s.drawdown[:, origin]
    anchor, season = s.filtered.candidates[..., 0], s.seasons[:, origin, month]
    naive = _naive_candidates(s, same_month, anchor - season)
    candidates = np.nan_to_num(np.concatenate([s.filtered.candidates, naive], 2) - anchor[..., None])
    season_variance = s.filtered.state_variance[:, origin, SEASON + month].clip(0, 100)
    log_scale = s.scale[:, origin] * np.sqrt(1 + season_variance + 0.1 * ahead) + 0.15 * abs(shock)

    corrections = [
        np.broadcast_to(s.days[target, LEAP], anchor.shape),
        s.season_pull[:, origin, month],
        0.3 * s.shape[:, origin, month] * log_scale,
        (others.slope - others.weight * s.slope)[:, origin] * ahead,
        0.3 * s.slope[:, origin] * ahead,
        0.3 * shock,
        0.2 * drawdown,
        0.2 * (others.drawdown[:, origin] - others.weight[:, origin] * drawdown),
    ]
    effects = s.effects, others.effect_scores * s.effects_sd
    holidays = [effect[:, origin] * s.days[target, :LEAP] @ OCCASIONS for effect in effects]
    terms = np.concatenate([*holidays, np.stack(corrections, 2)], 2)
    scalars = [
        np.log(ahead) - 2, asinh(ahead / 12 - 1), 2 / ahead - 0.5, np.log1p(season_variance), np.log(log_scale) + 2,
        asinh(season), asinh(season - s.this_month(s.seasons)[:, origin]), asinh(anchor - s.peak[:, origin]),
        np.isnan(naive[..., 0]), _at(s.year_error, same_month[:, 0]), _at(others.year_error, same_month[:, 0]),
    ]  # fmt: skip
    horizon_features = [
        asinh(candidates[..., 1:] / log_scale[..., None]),
        asinh(2 * terms / log_scale[..., None]),
        *(asinh(abs(scores[:, origin]) @ OCCASIONS) for scores in (s.effect_scores, others.effect_scores)),
        *(_at(column, same_month[:, :3]) for column in (s.error, others.error, asinh(2 * s.shock))),
        np.stack(scalars, 2),
    ]
    usual = running_mean(np.nan_to_num(s.values)[..., None], s.known.astype(f32), 0.04)[..., 0]
    signature = _at(s.error, s.origins[:, None] - np.arange(SIGNATURE))
    skip, rows = max(s.values.shape[1] - months, 0), (len(anchor), 1)
    return Batch._make(
        torch.from_numpy(np.ascontiguousarray(array, np.int64 if array.dtype.kind == "i" else f32))
        for array in (
            s.panel,
            _past_features(s, skip),
            np.tile(s.origins - skip, rows),
            signature / np.sqrt((signature**2).sum(2, keepdims=True) + 1),
            np.tile(s.ahead, rows),
            np.concatenate(horizon_features, 2, dtype=f32),
            candidates,
            terms,
            anchor,
            log_scale,
            (usual * (s.scale + 0.02))[:, origin] + 1e-4,
        )
    )
