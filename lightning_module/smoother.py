"""The filters' structural model as a smoother, which judges each month by the months after it too.

The recursions are Durbin and Koopman's (2012): the filter, and the disturbance smoother, which needs no covariance of a
past month. As in filters.py, variances are in units of the noise, `x` is the state, and `p` the upper triangle of its
covariance. Here each entry's `Lanes` are series.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from footfall.distribution.compiling import compiled
from footfall.lightning_module.calendar import EFFECTS
from footfall.lightning_module.filters import FADE, SEASON_COVARIANCE, FilterConfig, f32
from footfall.lightning_module.lanes import LANES, lanes, zeros

MARK, LEVEL, SLOPE, CYCLE, SEASON = range(5)  # MARK keeps the level of an earlier month, to measure a change from
CALENDAR = SEASON + 12
STATES = CALENDAR + EFFECTS
VAGUE = 2000.0  # the variance of what nothing is known of; float32 would not bear much more
_CENTRING = np.eye(12) - 1 / 12  # seasons sum to zero, which leaves the level alone to be the trend
SEASONS = (_CENTRING @ SEASON_COVARIANCE[..., 0] @ _CENTRING).astype(f32)
HOLIDAY_DRIFT = 0.002  # a calendar effect's monthly variance, as a share of that before any is seen
FIGURES, SEEN, NOISE, JUMPS = range(4)  # what is given for each month
LEVELS, FACTORS, ERRORS, VARIANCES = range(4)  # and what is found


class Smoothed(NamedTuple):
    level: np.ndarray  # months x series
    season: np.ndarray  # months x series, with the calendar effects
    errors: np.ndarray  # months x series: of the forecasts a month ahead, over their standard deviations
    variances: np.ndarray  # months x series: of those forecasts
    change_variance: np.ndarray  # by series: of the level's change since the marked month
    effects: np.ndarray  # calendar effects x series, in the last month
    effect_variances: np.ndarray


@compiled
def _initialise(x: Any, p: Any, holidays: Any, config: FilterConfig) -> None:
    zero = holidays[0] * 0
    for j in range(STATES):
        x[j] = zero
        for k in range(j, STATES):
            p[j, k] = zero
    p[LEVEL, LEVEL], p[SLOPE, SLOPE] = zero + VAGUE, zero + _first_slope_variance(config)
    for j in range(12):
        for k in range(j, 12):
            p[SEASON + j, SEASON + k] = zero + VAGUE * SEASONS[j, k]
    for k in range(EFFECTS):
        p[CALENDAR + k, CALENDAR + k] = holidays[k]


@compiled
def _first_slope_variance(config: FilterConfig) -> float:
    return 0.02 + config.level / 30


@compiled
def _advance(x: Any, p: Any, jump: Any, holidays: Any, config: FilterConfig) -> None:
    """The time update, over one month."""
    x[LEVEL] += x[SLOPE]
    p[MARK, LEVEL] += p[MARK, SLOPE]
    p[LEVEL, LEVEL] += 2 * p[LEVEL, SLOPE] + p[SLOPE, SLOPE] + config.level + jump
    for k in range(SLOPE, STATES):
        p[LEVEL, k] += p[SLOPE, k]
    for state, kept, added in ((SLOPE, config.damping, config.slope), (CYCLE, FADE, config.cycle)):
        for k in range(STATES):
            p[min(state, k), max(state, k)] *= kept
        x[state] *= kept
        p[state, state] = p[state, state] * kept + added
    for j in range(12):
        for k in range(j, 12):
            p[SEASON + j, SEASON + k] += f32(config.season) * SEASONS[j, k]
    for k in range(EFFECTS):
        p[CALENDAR + k, CALENDAR + k] += HOLIDAY_DRIFT * holidays[k]


@compiled
def _observe(x: Any, p: Any, gain: Any, y: Any, seen: Any, noise: Any, weights: np.ndarray) -> Any:
    """The measurement update. Returns the standardised error, 0 where nothing is `seen`, and the forecast's variance.

    `gain` is filled with each state's covariance with that error.
    """
    for k in range(STATES):
        gain[k] = p[min(LEVEL, k), max(LEVEL, k)]
    error, variance = y - x[LEVEL], noise
    for j in range(CYCLE, STATES):
        for k in range(STATES if weights[j] else 0):
            gain[k] += weights[j] * p[min(j, k), max(j, k)]
        error -= weights[j] * x[j]
    for j in range(STATES):
        variance += weights[j] * gain[j]
    scale = seen / np.sqrt(variance)
    error *= scale
    for k in range(STATES):
        gain[k] *= scale
        x[k] += gain[k] * error
    for j in range(STATES):
        own = gain[j]
        for k in range(j, STATES):
            p[j, k] -= own * gain[k]
    return error, variance


@compiled
def _look_back(
    x: Any, gains: Any, given: Any, out: Any, holidays: Any, weights: np.ndarray, config: FilterConfig
) -> None:
    """From the last month's state, take away each month's smoothed disturbances, for the LEVELS and the FACTORS.

    `r` is what the months from one on say of each state, and `later` its sum over the months after that one.
    """
    months, r, later, slopes = len(weights), lanes(zeros(STATES)), lanes(zeros(STATES)), lanes(zeros(len(weights)))
    for t in range(months - 1, -1, -1):
        surprise = out[ERRORS, t]
        for k in range(STATES):
            surprise -= gains[t, k] * r[k]
        surprise *= given[SEEN, t] / np.sqrt(out[VARIANCES, t])
        season = surprise * 0
        for j in range(STATES):
            r[j] += weights[t, j] * surprise
            if j >= CALENDAR:
                season += weights[t, j] * (x[j] - HOLIDAY_DRIFT * holidays[j - CALENDAR] * later[j])
            elif j >= SEASON and weights[t, j]:
                season += x[j]
                for k in range(12):
                    season -= f32(config.season) * SEASONS[j - SEASON, k] * later[SEASON + k]
        for k in range(SEASON, STATES):
            later[k] += r[k]
        out[FACTORS, t], out[LEVELS, t] = season, (config.level + given[JUMPS, t]) * r[LEVEL]
        slopes[t] = config.slope * r[SLOPE]
        r[SLOPE] = r[LEVEL] + config.damping * r[SLOPE]
        r[CYCLE] *= FADE
    # Backwards a damped slope would magnify rounding, so it is summed from the start.
    slopes[0] += config.damping * _first_slope_variance(config) * r[SLOPE]
    for t in range(1, months):
        slopes[t] += config.damping * slopes[t - 1]
    level = x[LEVEL]
    for t in range(months - 1, -1, -1):
        out[LEVELS, t], level = level, level - out[LEVELS, t] - slopes[t - 1]


@compiled
def _smooth(
    monthly: np.ndarray, holidays: np.ndarray, weights: np.ndarray, mark: int, config: FilterConfig,
    results: np.ndarray, last: np.ndarray,
) -> None:  # fmt: skip
    """Each array has the series in groups of LANES, on its last two axes."""
    x, p = lanes(zeros(STATES)), lanes(zeros(STATES**2).reshape(STATES, STATES, LANES))
    gains = lanes(zeros(len(weights) * STATES).reshape(len(weights), STATES, LANES))
    for group in range(holidays.shape[1]):
        given, out = lanes(monthly)[:, :, group], lanes(results)[:, :, group]
        prior, end = lanes(holidays)[:, group], lanes(last)[:, group]
        _initialise(x, p, prior, config)
        for t in range(len(weights)):
            _advance(x, p, given[JUMPS, t], prior, config)
            if t == mark:
                x[MARK], p[MARK, MARK] = x[LEVEL], p[LEVEL, LEVEL]
                for k in range(LEVEL, STATES):
                    p[MARK, k] = p[LEVEL, k]
            made = _observe(x, p, gains[t], given[FIGURES, t], given[SEEN, t], given[NOISE, t], weights[t])
            out[ERRORS, t], out[VARIANCES, t] = made
        _look_back(x, gains, given, out, prior, weights, config)
        for k in range(EFFECTS):
            end[k], end[EFFECTS + k] = x[CALENDAR + k], p[CALENDAR + k, CALENDAR + k]
        end[-1] = np.maximum(p[LEVEL, LEVEL] + p[MARK, MARK] - 2 * p[MARK, LEVEL], 0)


def _grouped(array: np.ndarray) -> np.ndarray:
    """With its last axis, the series, as groups x LANES. The last group is filled with made-up series."""
    if spare := -array.shape[-1] % LANES:
        array = np.concatenate([array, np.ones((*array.shape[:-1], spare), f32)], -1)
    return np.ascontiguousarray(array, f32).reshape(*array.shape[:-1], -1, LANES)


def loadings(first: int, days: np.ndarray) -> np.ndarray:
    """Months x states: what each month's figure is made of."""
    weights, months = np.zeros((len(days), STATES), f32), np.arange(len(days))
    weights[:, LEVEL] = weights[:, CYCLE] = weights[months, SEASON + (first + months) % 12] = 1
    weights[:, CALENDAR:] = days[:, :EFFECTS]
    return weights


def smooth(
    y: np.ndarray, noise: np.ndarray, jumps: np.ndarray, holidays: np.ndarray, weights: np.ndarray, span: int,
    configs: Sequence[FilterConfig],
) -> list[Smoothed]:  # fmt: skip
    """Smooth months x series of logs, which are NaN where unknown, with each of some models.

    Args:
        y: The logs, near 0 where each series begins.
        noise: The variance of each.
        jumps: The variance of the level's step into each month, beyond the usual.
        holidays: Calendar effects x series: their variance before any is seen.
        weights: As `loadings` gives them.
        span: Months before the last one, to the marked month.
        configs: Each model's variances. `jumps` stand in for its shock.
    """
    (months, series), seen, found = y.shape, ~np.isnan(y), []
    monthly, holidays = _grouped(np.array([np.where(seen, y, 0), seen, noise, jumps], f32)), _grouped(holidays)
    for config in configs:
        results, last = np.empty_like(monthly), np.empty((2 * EFFECTS + 1, *holidays.shape[1:]), f32)
        _smooth(monthly, holidays, weights, months - 1 - span, config, results, last)
        results, last = (array.reshape(*array.shape[:-2], -1)[..., :series] for array in (results, last))
        found.append(Smoothed._make([*results, last[-1], last[:EFFECTS], last[EFFECTS:-1]]))
    return found
