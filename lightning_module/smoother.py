"""The filters' structural model as a smoother, which judges each month by the months after it too.

The recursions are Durbin and Koopman's (2012, sections 4.3 and 4.4). As in filters.py, variances are in units of the
noise, `p` is an upper triangle, and the last axis has the series, which lets the compiler vectorise over them.
"""

from typing import NamedTuple

import numpy as np

from footfall.distribution.compiling import compiled
from footfall.lightning_module.calendar import EFFECTS
from footfall.lightning_module.filters import FADE, SEASON_COVARIANCE, FilterConfig, f32

MARK, LEVEL, SLOPE, CYCLE, SEASON = range(5)  # MARK keeps the level of an earlier month, to measure a change from
CALENDAR = SEASON + 12
STATES = CALENDAR + EFFECTS
VAGUE = 2000.0  # the variance of what nothing is known of; float32 would not bear much more
_CENTRING = np.eye(12) - 1 / 12  # seasons sum to zero, which leaves the level alone to be the trend
SEASONS = (_CENTRING @ SEASON_COVARIANCE[..., 0] @ _CENTRING).astype(f32)


class Smoothed(NamedTuple):
    level: np.ndarray  # months x series
    season: np.ndarray  # months x series, with the calendar effects
    errors: np.ndarray  # months x series: of the forecasts a month ahead, over their standard deviations
    variances: np.ndarray  # months x series: of those forecasts
    change_variance: np.ndarray  # by series: of the level's change since the marked month
    effects: np.ndarray  # calendar effects x series, in the last month
    effect_variances: np.ndarray


@compiled
def _advance(x: np.ndarray, p: np.ndarray, jumps: np.ndarray, drift: np.ndarray, config: FilterConfig) -> None:
    """The time update, over one month."""
    for i in range(x.shape[1]):
        x[LEVEL, i] += x[SLOPE, i]
        p[MARK, LEVEL, i] += p[MARK, SLOPE, i]
        p[LEVEL, LEVEL, i] += f32(2) * p[LEVEL, SLOPE, i] + p[SLOPE, SLOPE, i] + f32(config.level) + jumps[i]
    for k in range(SLOPE, len(x)):
        for i in range(x.shape[1]):
            p[LEVEL, k, i] += p[SLOPE, k, i]
    for state, kept, added in ((SLOPE, config.damping, config.slope), (CYCLE, FADE, config.cycle)):
        for k in range(len(x)):
            row = p[min(state, k), max(state, k)]
            for i in range(len(row)):
                row[i] *= f32(kept)
        for i in range(x.shape[1]):
            x[state, i] *= f32(kept)
            p[state, state, i] = p[state, state, i] * f32(kept) + f32(added)
    for j in range(12):
        for k in range(j, 12):
            for i in range(x.shape[1]):
                p[SEASON + j, SEASON + k, i] += f32(config.season) * SEASONS[j, k]
    for k in range(len(drift)):
        for i in range(x.shape[1]):
            p[CALENDAR + k, CALENDAR + k, i] += drift[k, i]


@compiled
def _moments(x: np.ndarray, p: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """Of a weighted sum of the states: its covariance with each state, and in a last row its mean."""
    out.fill(0)
    for j in range(len(x)):
        if weights[j]:
            for k in range(len(x) + 1):
                row = x[j] if k == len(x) else p[min(j, k), max(j, k)]
                for i in range(len(row)):
                    out[k, i] += weights[j] * row[i]


@compiled
def _add(total: np.ndarray, weight: float, row: np.ndarray) -> None:
    if weight:
        for i in range(len(total)):
            total[i] += f32(weight) * row[i]


@compiled
def _smooth(
    y: np.ndarray, noise: np.ndarray, jumps: np.ndarray, weights: np.ndarray, mark: int, config: FilterConfig,
    x: np.ndarray, p: np.ndarray, drift: np.ndarray, parts: np.ndarray, errors: np.ndarray, variances: np.ndarray,
) -> None:  # fmt: skip
    months, series = y.shape
    moments = np.empty(
        (months, 3, len(x) + 1, series), f32
    )  # of the level, the season and the cycle, before each month
    gains, scaled = np.empty((months, len(x), series), f32), np.empty((months, series), f32)
    for t in range(months):
        _advance(x, p, jumps[t], drift, config)
        if t == mark:
            x[MARK], p[MARK, LEVEL:], p[MARK, MARK] = x[LEVEL], p[LEVEL, LEVEL:], p[LEVEL, LEVEL]
        own, gain, variance, error = moments[t], gains[t], variances[t], errors[t]
        for part in range(3):
            _moments(x, p, weights[t, part], own[part])
        _add(variance, 1.0, noise[t])
        for k in range(len(x)):
            for i in range(series):
                gain[k, i] = own[0, k, i] + own[1, k, i] + own[2, k, i]
            _add(variance, weights[t, 3, k], gain[k])
        for i in range(series):
            scaled[t, i] = f32(0) if np.isnan(y[t, i]) else f32(1) / np.sqrt(variance[i])
            error[i] = (y[t, i] - own[0, -1, i] - own[1, -1, i] - own[2, -1, i]) * scaled[t, i] if scaled[t, i] else 0
        for k in range(len(x)):
            for i in range(series):
                gain[k, i] *= scaled[t, i]
                x[k, i] += gain[k, i] * error[i]
        for j in range(len(x)):
            for k in range(j, len(x)):
                for i in range(series):
                    p[j, k, i] -= gain[j, i] * gain[k, i]

    r, surprise = np.zeros_like(x), np.empty(series, f32)  # what the later months say of each state
    for t in range(months - 1, -1, -1):
        for i in range(series):
            r[SLOPE, i] = r[LEVEL, i] + f32(config.damping) * r[SLOPE, i]
            r[CYCLE, i] *= f32(FADE)
            surprise[i] = errors[t, i] * scaled[t, i]
        for k in range(len(x)):
            for i in range(series):
                surprise[i] -= gains[t, k, i] * r[k, i] * scaled[t, i]
        for k in range(len(x)):
            _add(r[k], weights[t, 3, k], surprise)
        for part in range(2):
            _add(parts[part, t], 1.0, moments[t, part, -1])
            for k in range(len(x)):
                for i in range(series):
                    parts[part, t, i] += moments[t, part, k, i] * r[k, i]


def loadings(first: int, days: np.ndarray) -> np.ndarray:
    """Months x 4 x states: what the level, the season, the cycle and the whole figure are made of."""
    weights, months = np.zeros((len(days), 4, STATES), f32), np.arange(len(days))
    weights[:, 0, LEVEL] = weights[months, 1, SEASON + (first + months) % 12] = weights[:, 2, CYCLE] = 1
    weights[:, 1, CALENDAR:] = days[:, :EFFECTS]
    weights[:, 3] = weights.sum(1)
    return weights


def smooth(
    y: np.ndarray, noise: np.ndarray, jumps: np.ndarray, holidays: np.ndarray, weights: np.ndarray, span: int,
    config: FilterConfig,
) -> Smoothed:  # fmt: skip
    """Smooth months x series of logs, which are NaN where unknown.

    Args:
        y: The logs, near 0 where each series begins.
        noise: The variance of each.
        jumps: The variance of the level's step into each month, beyond the usual.
        holidays: Calendar effects x series: their variance before any is seen.
        weights: As `loadings` gives them.
        span: Months before the last one, to the marked month.
        config: The model's variances. `jumps` stand in for its shock.
    """
    x, p = np.zeros((STATES, y.shape[1]), f32), np.zeros((STATES, STATES, y.shape[1]), f32)
    p[LEVEL, LEVEL], p[SLOPE, SLOPE] = VAGUE, 0.02 + config.level / 30
    p[SEASON:CALENDAR, SEASON:CALENDAR] = VAGUE * SEASONS[..., None]
    effects = (np.arange(CALENDAR, STATES),) * 2
    p[effects] = holidays
    parts, (errors, variances) = np.zeros((2, *y.shape), f32), np.zeros((2, *y.shape), f32)
    y, noise, jumps, drift = (np.ascontiguousarray(given, f32) for given in (y, noise, jumps, 0.002 * holidays))
    _smooth(y, noise, jumps, weights, len(y) - 1 - span, config, x, p, drift, parts, errors, variances)
    change_variance = p[LEVEL, LEVEL] + p[MARK, MARK] - 2 * p[MARK, LEVEL]
    return Smoothed(parts[0], parts[1], errors, variances, change_variance.clip(0), x[CALENDAR:], p[effects])
