"""A bank of Kalman filters: cheap candidate forecasts, each with its own assumptions about the series.

Each is a basic structural model (Harvey, 1989) with a damped slope, a short cycle and calendar regressors.
Nothing is fitted: the configurations are spread over what monthly series do, and the network chooses among them.
Variances are in units of the series' own noise. A large surprise goes into a shock state, so a collapse spoils
neither the level nor the seasons.

`x` is the state, and `p` the upper triangle of its covariance. Every array has the filters on its last axis, which
lets the compiler vectorise over them; it does so only where a loop's length is read from an array.
"""

from typing import NamedTuple

import numpy as np

from footfall.distribution.compiling import compiled
from footfall.lightning_module.calendar import EFFECTS


class FilterConfig(NamedTuple):
    level: float = 0.06  # monthly variance of the level
    slope: float = 0.0002  # of the slope
    damping: float = 0.99  # share of the slope left after a month
    cycle: float = 0.03  # monthly variance of swings that fade within a year
    season: float = 0.01  # of each month's season
    seasonal: float = 60.0  # variance of the seasons before any is seen
    smooth: float = 0.5  # how far neighbouring months' seasons move together
    stretch: float = 0.0  # monthly variance of the seasons' amplitude
    holidays: float = 0.8  # variance of the calendar effects before any is seen
    decay: float = 0.93  # share of a shock left after a month
    surprise: float = 3.5  # standard deviations at which an error is a shock
    power: float = 0.0  # of the values that it works on; 0 is logs


FLAT = {"slope": 0.0, "damping": 0.0}
DRIFT = {"slope": 0.0, "damping": 1.0}
CONFIGS = (
    FilterConfig(),  # the reference: errors and candidates are measured against it
    *(
        FilterConfig(level=level, season=season, **trend)
        for level in (0.004, 0.08, 0.8)
        for trend in (DRIFT, {"slope": 0.0005 + level / 80, "damping": 0.94})
        for season in (0.002, 0.06)
    ),
    FilterConfig(level=0.01, cycle=0.3, season=0.004, decay=0.6, **FLAT),
    FilterConfig(level=0.01, cycle=0.5, slope=0.0001, season=0.03, decay=0.82),
    FilterConfig(level=0.1, slope=0.002, decay=1.0, surprise=2.5),
    FilterConfig(level=0.03, decay=0.0, surprise=2.0, holidays=0.0),
    FilterConfig(level=0.02, season=0.002, decay=0.97, **FLAT),
    FilterConfig(level=10.0, slope=0.1, damping=0.95, seasonal=300.0, decay=0.9),
    FilterConfig(level=0.1, season=2.0, smooth=0.0, holidays=0.0, decay=0.9, **FLAT),
    FilterConfig(level=0.3, season=0.3, smooth=0.8, slope=0.003, holidays=5.0),
    FilterConfig(level=0.05, season=0.002, stretch=0.02, holidays=5.0),
    FilterConfig(level=0.01, season=0.002, stretch=0.002, **DRIFT),
    FilterConfig(level=0.02, season=0.001, seasonal=0.6, smooth=0.7, holidays=0.0),
    FilterConfig(level=0.02, season=0.0, seasonal=0.0, holidays=0.0, **FLAT),
    FilterConfig(level=3.0, slope=0.02, season=0.0, seasonal=0.0, holidays=0.0, decay=1.0),
    FilterConfig(level=0.5, slope=0.005, season=0.02, surprise=1e6),
    FilterConfig(level=0.005, slope=0.00002, season=0.003, seasonal=3.0, power=0.5, decay=0.5),
    FilterConfig(level=0.15, slope=0.001, season=0.04, power=0.5),
    FilterConfig(level=0.02, season=0.005, power=1.0, surprise=5.0, **DRIFT),
    FilterConfig(level=0.3, slope=0.003, season=0.1, power=1.0, decay=1.0),
    FilterConfig(level=4.0, season=0.01, power=1.0, surprise=1e6, **DRIFT),
)
FILTERS = len(CONFIGS)
_COLUMNS = np.array(CONFIGS, np.float32).T.copy()
LEVEL_Q, SLOPE_Q, DAMPING, CYCLE_Q, SEASON_Q, SEASONAL, SMOOTH, STRETCH_Q, HOLIDAYS, DECAY, SURPRISE, POWER = _COLUMNS
_DISTANCE = np.sin(np.pi * np.subtract.outer(np.arange(12), np.arange(12)) / 12)[..., None] ** 2
SEASON_COVARIANCE = (SMOOTH * np.exp(-4 * _DISTANCE) + (1 - SMOOTH) * np.eye(12)[..., None]).astype(np.float32)

LEVEL, SLOPE, SHOCK, CYCLE, STRETCH, STRETCHING, SEASON = range(7)
CALENDAR = SEASON + 12
STATES = CALENDAR + EFFECTS
# Each calendar effect's share of the variance `holidays`.
EFFECT_PRIOR = np.array([0.8, 0.8, 0.4, 0.7, 1, 1, 0.3, 0.2, 0.2, 1], np.float32)
FADE = 0.8  # share of the cycle left after a month
DECAYING = (SLOPE, SHOCK, CYCLE, STRETCHING)
TRANSITION = np.ones((STATES, FILTERS), np.float32)
TRANSITION[SLOPE], TRANSITION[SHOCK], TRANSITION[CYCLE], TRANSITION[STRETCHING] = DAMPING, DECAY, FADE, 0.99
_MONTHS = np.arange(121)[:, None]
TRENDED = (np.cumsum(DAMPING**_MONTHS, axis=0) - DAMPING**_MONTHS).astype(np.float32)
DECAYED = (DECAY**_MONTHS).astype(np.float32)
FADED = (FADE ** _MONTHS[:, 0]).astype(np.float32)
f32 = np.float32


@compiled
def _predict_state(x: np.ndarray, p: np.ndarray, scale: np.ndarray) -> None:
    """The Kalman time update, over one month."""
    for state, rate in ((LEVEL, SLOPE), (STRETCH, STRETCHING)):
        for f in range(x.shape[1]):
            x[state, f] += x[rate, f]
            p[state, state, f] += p[state, rate, f] * f32(2) + p[rate, rate, f]
        for k in range(rate, len(x)):
            for f in range(x.shape[1]):
                p[state, k, f] += p[rate, k, f]
        for k in range(state):
            for f in range(x.shape[1]):
                p[k, state, f] += p[k, rate, f]
    for j in range(SEASON):
        for f in range(x.shape[1]):
            x[j, f] *= TRANSITION[j, f]
        for k in range(j, STATES if j in DECAYING else SEASON):
            for f in range(x.shape[1]):
                p[j, k, f] *= TRANSITION[j, f] * TRANSITION[k, f]
    for f in range(x.shape[1]):
        p[LEVEL, LEVEL, f] += LEVEL_Q[f]
        p[SLOPE, SLOPE, f] += SLOPE_Q[f]
        p[CYCLE, CYCLE, f] += CYCLE_Q[f]
        p[STRETCH, STRETCH, f] += STRETCH_Q[f]
        p[SHOCK, SHOCK, f] += min((f32(0.32) * x[SHOCK, f] / scale[f]) ** 2, f32(3e3))
    for k in range(CALENDAR, len(x)):
        for f in range(x.shape[1]):
            p[k, k, f] += HOLIDAYS[f] * EFFECT_PRIOR[k - CALENDAR] * f32(0.005)
    for j in range(12):
        for k in range(j, 12):
            for f in range(x.shape[1]):
                p[SEASON + j, SEASON + k, f] += SEASON_Q[f] * SEASON_COVARIANCE[j, k, f]


@compiled
def _season_shape(x: np.ndarray, shape: np.ndarray) -> None:
    """Each month's season, less the year's mean, over the seasons' spread."""
    mean, spread = shape[12], shape[13]
    for f in range(x.shape[1]):
        mean[f], spread[f] = 0, 1e-6
    for k in range(12):
        for f in range(x.shape[1]):
            mean[f] += x[SEASON + k, f] / f32(12)
    for k in range(12):
        for f in range(x.shape[1]):
            spread[f] += (x[SEASON + k, f] - mean[f]) ** 2 / f32(12)
    for f in range(x.shape[1]):
        spread[f] = np.sqrt(spread[f])
    for k in range(12):
        for f in range(x.shape[1]):
            shape[k, f] = (x[SEASON + k, f] - mean[f]) / spread[f]


@compiled
def _project(x: np.ndarray, shape: np.ndarray, ahead: int, month: int, days: np.ndarray, out: np.ndarray) -> None:
    """Each filter's forecast for `ahead` months on, in its own units."""
    for f in range(x.shape[1]):
        stretch = x[STRETCH, f] + f32(ahead) * x[STRETCHING, f]
        out[f] = x[LEVEL, f] + TRENDED[ahead, f] * x[SLOPE, f] + DECAYED[ahead, f] * x[SHOCK, f]
        out[f] += FADED[ahead] * x[CYCLE, f] + x[SEASON + month, f] + stretch * shape[month, f]
    for k in range(len(x) - CALENDAR):
        for f in range(x.shape[1]):
            out[f] += days[k] * x[CALENDAR + k, f]


@compiled
def _initialise(x: np.ndarray, p: np.ndarray, scale: np.ndarray, y: np.ndarray) -> None:
    x.fill(0)
    p.fill(0)
    for f in range(x.shape[1]):
        size = 1.0 if POWER[f] == 0 else POWER[f] * max(y[f], 0.3)
        x[LEVEL, f], scale[f] = y[f], 0.1 * size
        p[LEVEL, LEVEL, f] = 300.0
        if DAMPING[f]:
            x[SLOPE, f], p[SLOPE, SLOPE, f] = 0.002 * size, 0.01 + LEVEL_Q[f] / 30
        p[STRETCHING, STRETCHING, f] = 0.01 * (STRETCH_Q[f] > 0)
        for j in range(12):
            for k in range(12):
                p[SEASON + j, SEASON + k, f] = SEASONAL[f] * SEASON_COVARIANCE[j, k, f]
        for k in range(CALENDAR, len(x)):
            p[k, k, f] = HOLIDAYS[f] * EFFECT_PRIOR[k - CALENDAR]


@compiled
def _update(
    x: np.ndarray, p: np.ndarray, scale: np.ndarray, shape: np.ndarray, error: np.ndarray,
    month: int, days: np.ndarray, seen: int, work: np.ndarray,
) -> float:  # fmt: skip
    """The Kalman measurement update. Returns the variance that the reference filter expected of its error."""
    gain, variance = work[:STATES], work[STATES]
    season = SEASON + month
    for k in range(len(x)):
        for f in range(x.shape[1]):
            gain[k, f] = shape[month, f] * p[min(STRETCH, k), max(STRETCH, k), f] + p[LEVEL, k, f]
    for j in range(len(x)):
        weight = days[j - CALENDAR] if j >= CALENDAR else f32(j in (SHOCK, CYCLE, season))
        if weight:
            for k in range(len(x)):
                for f in range(x.shape[1]):
                    gain[k, f] += weight * p[min(j, k), max(j, k), f]
    quiet = np.exp(-shape[month, 0] * shape[13, 0])  # quiet months are noisier in logs, and calmer in units
    in_logs, in_units = f32(min(0.8 + 0.2 * quiet, 30.0)), f32(min(0.3 + 0.7 / quiet, 10.0))
    for f in range(x.shape[1]):
        variance[f] = gain[LEVEL, f] + gain[SHOCK, f] + gain[CYCLE, f] + gain[season, f]
        variance[f] += shape[month, f] * gain[STRETCH, f] + in_logs + POWER[f] * (in_units - in_logs)
    for c in range(len(x) - CALENDAR):
        for f in range(x.shape[1]):
            variance[f] += days[c] * gain[CALENDAR + c, f]
    expected = variance[0]
    rate = f32(max(1 / (seen - 10), 0.03) if seen >= 12 else 0.0)
    for f in range(x.shape[1]):
        variance[f] = max(variance[f], f32(0.3))
        sigma = f32(1.1) * scale[f]
        surprise = abs(error[f]) / (sigma * np.sqrt(variance[f]))
        jump = min((error[f] / sigma) ** 2, f32(1e4)) * min(max(surprise / SURPRISE[f] - f32(1), f32(0)), f32(1))
        jump *= f32(seen >= 15)
        calm = f32(1.0) if variance[f] < f32(12) + f32(15) * LEVEL_Q[f] + f32(25) * SEASON_Q[f] else f32(0.2)
        scale[f] = max(scale[f] + (min(surprise, f32(3)) * sigma - scale[f]) * rate * calm, f32(0.002))
        p[SHOCK, SHOCK, f] += jump
        gain[SHOCK, f] += jump
        variance[f] = f32(1) / np.sqrt(variance[f] + jump)
    for k in range(len(x)):
        for f in range(x.shape[1]):
            gain[k, f] *= variance[f]
            x[k, f] += gain[k, f] * variance[f] * error[f]
    for j in range(len(x)):
        for k in range(j, len(x)):
            for f in range(x.shape[1]):
                p[j, k, f] -= gain[j, f] * gain[k, f]
    return float(expected)


@compiled
def _run(
    values: np.ndarray, first: int, days: np.ndarray, origin: np.ndarray, ahead: np.ndarray,
    backtest: np.ndarray, state: np.ndarray, state_variance: np.ndarray, noise: np.ndarray, candidates: np.ndarray,
) -> None:  # fmt: skip
    x, p = np.zeros((STATES, FILTERS), f32), np.zeros((STATES, STATES, FILTERS), f32)
    work, shape = np.zeros((STATES + 1, FILTERS), f32), np.zeros((14, FILTERS), f32)
    y, error, scale = np.zeros(FILTERS, f32), np.zeros(FILTERS, f32), np.zeros(FILTERS, f32)
    for i in range(len(values)):
        seen, question = 0, 0
        y.fill(0)
        for t in range(values.shape[1]):
            month, value, expected = (first + t) % 12, values[i, t], 1.0
            if not np.isnan(value):
                log, root = np.log(value), np.sqrt(value)
                for f in range(x.shape[1]):
                    y[f] = log if POWER[f] == 0 else value if POWER[f] == 1 else root
            if not seen and (t == 0 or not np.isnan(value)):
                _initialise(x, p, scale, y)
                _season_shape(x, shape)
            elif seen:
                _predict_state(x, p, scale)
            if not np.isnan(value):
                _project(x, shape, 0, month, days[t], error)
                for f in range(x.shape[1]):
                    error[f] = y[f] - error[f]
                expected = _update(x, p, scale, shape, error, month, days[t], seen, work)
                _season_shape(x, shape)
                seen += 1
            for k in range(len(x)):
                state[i, t, k], state_variance[i, t, k] = x[k, 0], p[k, k, 0]
            for k in range(SEASON, CALENDAR):
                state_variance[i, t, k] += p[LEVEL, LEVEL, 0] + 2 * p[LEVEL, k, 0]
            noise[i, t, 0], noise[i, t, 1] = scale[0], expected
            _project(x, shape, 1, (month + 1) % 12, days[t + 1], backtest[0, i, t])
            _project(x, shape, 12, month, days[t + 12], backtest[1, i, t])
            while question < len(origin) and origin[question] == t:
                on = ahead[question]
                _project(x, shape, on, (month + on) % 12, days[t + on], candidates[i, question])
                question += 1


class Filtered(NamedTuple):
    """Arrays begin with series and months, and hold what was known once that month was in."""

    next_month: np.ndarray  # each filter's forecast, in logs
    next_year: np.ndarray
    state: np.ndarray  # the reference filter's
    state_variance: np.ndarray  # the variance of that state; for a season, of level and season together
    scale: np.ndarray  # the noise
    variance: np.ndarray  # expected of that month's error, in units of the noise
    candidates: np.ndarray  # series x questions x filters, in logs


def run(values: np.ndarray, first: int, days: np.ndarray, origin: np.ndarray, ahead: np.ndarray) -> Filtered:
    """Filter positive values (NaN where unknown), and forecast `ahead` months from each of the sorted origins."""
    backtest = np.empty((2, *values.shape, FILTERS), f32)
    state, state_variance = np.empty((2, *values.shape, STATES), f32)
    noise, candidates = np.empty((*values.shape, 2), f32), np.empty((len(values), len(origin), FILTERS), f32)
    _run(values, first, days, origin, ahead, backtest, state, state_variance, noise, candidates)
    powered = np.argmax(POWER > 0)
    for made in (backtest, candidates):
        made[..., powered:] = np.log(np.maximum(made[..., powered:], 0.003 ** POWER[powered:])) / POWER[powered:]
        made.clip(-7, 7, out=made)
    return Filtered(backtest[0], backtest[1], state, state_variance, noise[..., 0], noise[..., 1], candidates)


@compiled
def running_mean(values: np.ndarray, weight: np.ndarray, least: float) -> np.ndarray:
    """Of series x months x columns: a weighted mean at first, then an exponential one with the rate `least`."""
    out, mean = np.empty_like(values), np.empty(values.shape[2], f32)
    for i in range(len(values)):
        mean[:], count = 0, 0.5
        for t in range(values.shape[1]):
            count += weight[i, t]
            rate = f32(weight[i, t] * max(1 / count, least))
            for k in range(len(mean)):
                mean[k] += rate * (values[i, t, k] - mean[k])
                out[i, t, k] = mean[k]
    return out
