"""The filters' structural model as a smoother, which judges each month by the months after it too.

The recursions are Durbin and Koopman's (2012): the filter, and the disturbance smoother, which needs no covariance of a
past month. As in filters.py, variances are in units of the noise, `p` is an upper triangle, and the last axis has the
series, which lets the compiler vectorise over them.
"""

from math import prod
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
HOLIDAY_DRIFT = 0.002  # a calendar effect's monthly variance, as a share of that before any is seen
CACHE_LINE = 64  # bytes


class Smoothed(NamedTuple):
    level: np.ndarray  # months x series
    season: np.ndarray  # months x series, with the calendar effects
    errors: np.ndarray  # months x series: of the forecasts a month ahead, over their standard deviations
    variances: np.ndarray  # months x series: of those forecasts
    change_variance: np.ndarray  # by series: of the level's change since the marked month
    effects: np.ndarray  # calendar effects x series, in the last month
    effect_variances: np.ndarray


class _System(NamedTuple):
    weights: np.ndarray  # months x states
    jumps: np.ndarray  # months x series
    drift: np.ndarray  # calendar effects x series: their monthly variance
    wander: np.ndarray  # states x states: the seasons' monthly covariance
    first_slope: float  # the slope's variance at the start


class _Innovations(NamedTuple):
    """By month and series. A month with no figure has a scale of 0, and so no error and no gain."""

    errors: np.ndarray  # times their scale
    variances: np.ndarray
    scales: np.ndarray  # one over the standard deviation
    gains: np.ndarray  # months x states x series: each state's covariance with the scaled error


@compiled
def _advance(x: np.ndarray, p: np.ndarray, jumps: np.ndarray, drift: np.ndarray, config: FilterConfig) -> None:
    """The time update over one month, but for the seasons' variance, which `_observe` adds as it passes over `p`."""
    for i in range(x.shape[1]):
        x[LEVEL, i] += x[SLOPE, i]
        p[MARK, LEVEL, i] += p[MARK, SLOPE, i]
        p[LEVEL, LEVEL, i] += f32(2) * p[LEVEL, SLOPE, i] + p[SLOPE, SLOPE, i] + f32(config.level) + jumps[i]
    for k in range(SLOPE, len(x)):
        for i in range(x.shape[1]):
            p[LEVEL, k, i] += p[SLOPE, k, i]
    for state, kept, added in ((SLOPE, config.damping, config.slope), (CYCLE, FADE, config.cycle)):
        for k in range(len(x)):
            upper, lower = min(state, k), max(state, k)
            for i in range(x.shape[1]):
                p[upper, lower, i] *= f32(kept)
        for i in range(x.shape[1]):
            x[state, i] *= f32(kept)
            p[state, state, i] = p[state, state, i] * f32(kept) + f32(added)
    for k in range(len(drift)):
        for i in range(x.shape[1]):
            p[CALENDAR + k, CALENDAR + k, i] += drift[k, i]


@compiled
def _observe(x: np.ndarray, p: np.ndarray, t: int, system: _System, out: _Innovations) -> None:
    """The measurement update of month `t`, whose error comes in as the figure, and its variance as the noise."""
    error, variance, scale, gain = out.errors[t], out.variances[t], out.scales[t], out.gains[t]
    weights, wander = system.weights[t], system.wander
    states, series = x.shape
    for k in range(states):
        for i in range(series):
            gain[k, i] = 0
    for j in range(states):
        weight = weights[j]
        if weight:
            for k in range(states):
                upper, lower = min(j, k), max(j, k)
                for i in range(series):
                    gain[k, i] += weight * p[upper, lower, i]
    for j in range(states):
        weight = weights[j]
        if weight:
            for i in range(series):
                variance[i] += weight * gain[j, i]
                error[i] -= weight * x[j, i]
    for i in range(series):
        scale[i] = f32(0) if np.isnan(error[i]) else f32(1) / np.sqrt(variance[i])
        error[i] = error[i] * scale[i] if scale[i] else f32(0)
    for k in range(states):
        for i in range(series):
            gain[k, i] *= scale[i]
            x[k, i] += gain[k, i] * error[i]
    for j in range(states):
        for k in range(j, states):
            added = wander[j, k]
            for i in range(series):
                p[j, k, i] += added - gain[j, i] * gain[k, i]


@compiled
def _add(total: np.ndarray, weight: float, row: np.ndarray) -> None:
    if weight:
        for i in range(len(total)):
            total[i] += f32(weight) * row[i]


@compiled
def _filter(x: np.ndarray, p: np.ndarray, mark: int, system: _System, config: FilterConfig, out: _Innovations) -> None:
    for t in range(len(out.errors)):
        _advance(x, p, system.jumps[t], system.drift, config)
        if t == mark:
            for i in range(x.shape[1]):
                x[MARK, i], p[MARK, MARK, i] = x[LEVEL, i], p[LEVEL, LEVEL, i]
                for k in range(LEVEL, len(x)):
                    p[MARK, k, i] = p[LEVEL, k, i]
        _observe(x, p, t, system, out)


@compiled
def _smooth(
    x: np.ndarray, r: np.ndarray, later: np.ndarray, system: _System, config: FilterConfig, filtered: _Innovations,
    level: np.ndarray, slopes: np.ndarray, season: np.ndarray,
) -> None:  # fmt: skip
    """From the last month's state `x`, take away each month's smoothed disturbances. The level lacks its constant.

    `r` is what the months from one on say of each state, and `later` its sum over the months after that one.
    """
    (weights, jumps, drift, wander, first_slope), (errors, _, scales, gains) = system, filtered
    months, states, series = gains.shape
    for t in range(months - 1, -1, -1):
        surprise = slopes[t]  # which is not yet in use
        _add(surprise, 1.0, errors[t])
        for k in range(states):
            for i in range(series):
                surprise[i] -= gains[t, k, i] * r[k, i]
        for i in range(series):
            surprise[i] *= scales[t, i]
        for j in range(states):
            weight = weights[t, j]
            if weight:
                _add(r[j], weight, surprise)
                if j >= SEASON:
                    _add(season[t], weight, x[j])
                if j >= CALENDAR:
                    for i in range(series):
                        season[t, i] -= weight * drift[j - CALENDAR, i] * later[j, i]
                elif j >= SEASON:
                    for k in range(SEASON, CALENDAR):
                        _add(season[t], -weight * wander[j, k], later[k])
        for k in range(SEASON, states):
            for i in range(series):
                later[k, i] += r[k, i]
        for i in range(series):
            level[t, i] = (f32(config.level) + jumps[t, i]) * r[LEVEL, i]
            slopes[t, i] = f32(config.slope) * r[SLOPE, i]
            r[SLOPE, i] = r[LEVEL, i] + f32(config.damping) * r[SLOPE, i]
            r[CYCLE, i] *= f32(FADE)
    # Backwards a damped slope would magnify rounding, so it and the level are summed from the start.
    _add(slopes[0], config.damping * first_slope, r[SLOPE])
    for t in range(1, months):
        for i in range(series):
            level[t, i] += level[t - 1, i] + slopes[t - 1, i]
            slopes[t, i] += f32(config.damping) * slopes[t - 1, i]


def _aligned(*shape: int, fill: float | None = None) -> np.ndarray:
    """An array that starts on a cache line, where the loops above take a third less time."""
    size = prod(shape) * f32().itemsize
    memory = np.empty(size + CACHE_LINE, np.uint8)
    array = memory[-memory.ctypes.data % CACHE_LINE :][:size].view(f32).reshape(shape)
    if fill is not None:
        array.fill(fill)
    return array


def loadings(first: int, days: np.ndarray) -> np.ndarray:
    """Months x states: what each month's figure is made of."""
    weights, months = np.zeros((len(days), STATES), f32), np.arange(len(days))
    weights[:, LEVEL] = weights[:, CYCLE] = weights[months, SEASON + (first + months) % 12] = 1
    weights[:, CALENDAR:] = days[:, :EFFECTS]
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
    (months, series), effects = y.shape, (np.arange(CALENDAR, STATES),) * 2
    jumps, drift = (np.ascontiguousarray(given, f32) for given in (jumps, HOLIDAY_DRIFT * holidays))
    system = _System(weights, jumps, drift, np.zeros((STATES, STATES), f32), 0.02 + config.level / 30)
    system.wander[SEASON:CALENDAR, SEASON:CALENDAR] = config.season * SEASONS
    (x, r, later), p = _aligned(3, STATES, series, fill=0), _aligned(STATES, STATES, series, fill=0)
    p[LEVEL, LEVEL], p[SLOPE, SLOPE], p[effects] = VAGUE, system.first_slope, holidays
    p[SEASON:CALENDAR, SEASON:CALENDAR] = (VAGUE + config.season) * SEASONS[..., None]
    errors, variances, scales, level, slopes, season = _aligned(6, months, series, fill=0)
    errors[:], variances[:] = y, noise
    filtered = _Innovations(errors, variances, scales, _aligned(months, STATES, series))
    _filter(x, p, months - 1 - span, system, config, filtered)
    _smooth(x, r, later, system, config, filtered, level, slopes, season)
    level += x[LEVEL] - level[-1]
    change_variance = p[LEVEL, LEVEL] + p[MARK, MARK] - 2 * p[MARK, LEVEL]
    return Smoothed(level, season, errors, variances, change_variance.clip(0), x[CALENDAR:], p[effects])
