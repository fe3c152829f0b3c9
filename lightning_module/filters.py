"""A bank of Kalman filters: cheap candidate forecasts, each with its own assumptions about the series.

Each is a basic structural model (Harvey, 1989) with a damped slope, a short cycle and calendar regressors.
Nothing is fitted: the configurations are spread over what monthly series do, and the network chooses among them.
Variances are in units of the series' own noise. A large surprise goes into a shock state, so a collapse spoils
neither the level nor the seasons.

`x` is the state, and `p` the upper triangle of its covariance. Each entry is `Lanes`, with a figure for every filter.
"""

from typing import Any, NamedTuple

import numpy as np

from footfall.distribution.compiling import compiled
from footfall.lightning_module.calendar import EFFECTS
from footfall.lightning_module.lanes import LANES, first, lanes, zeros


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
assert FILTERS == LANES
f32 = np.float32
_COLUMNS = np.array(CONFIGS, f32).T.copy()
_BANK = FilterConfig._make(_COLUMNS)
LEVEL_Q, SLOPE_Q, DAMPING, CYCLE_Q, SEASON_Q, SEASONAL, SMOOTH, STRETCH_Q, HOLIDAYS, DECAY, SURPRISE, POWER = range(12)
_DISTANCE = np.sin(np.pi * np.subtract.outer(np.arange(12), np.arange(12)) / 12)[..., None] ** 2
SEASON_COVARIANCE = (_BANK.smooth * np.exp(-4 * _DISTANCE) + (1 - _BANK.smooth) * np.eye(12)[..., None]).astype(f32)

LEVEL, SLOPE, SHOCK, CYCLE, STRETCH, STRETCHING, SEASON = range(7)
CALENDAR = SEASON + 12
STATES = CALENDAR + EFFECTS
# Each calendar effect's share of the variance `holidays`.
EFFECT_PRIOR = np.array([0.8, 0.8, 0.4, 0.7, 1, 1, 0.3, 0.2, 0.2, 1], f32)
FADE = 0.8  # share of the cycle left after a month
DECAYING = (SLOPE, SHOCK, CYCLE, STRETCHING)
TRANSITION = np.ones((STATES, FILTERS), f32)
TRANSITION[SLOPE], TRANSITION[SHOCK], TRANSITION[CYCLE], TRANSITION[STRETCHING] = _BANK.damping, _BANK.decay, FADE, 0.99
_MONTHS = np.arange(121)[:, None]
TRENDED = (np.cumsum(_BANK.damping**_MONTHS, axis=0) - _BANK.damping**_MONTHS).astype(f32)
DECAYED = (_BANK.decay**_MONTHS).astype(f32)
FADED = (FADE ** _MONTHS[:, 0]).astype(f32)


@compiled
def _initialise(x: Any, p: Any, y: Any) -> Any:
    """Start from the first figure. Returns the first guess of the noise."""
    config, seasons, zero = lanes(_COLUMNS), lanes(SEASON_COVARIANCE), y * 0
    for j in range(STATES):
        x[j] = zero
        for k in range(j, STATES):
            p[j, k] = zero
    size = (config[POWER] < 0.1) + config[POWER] * np.maximum(y, 0.3)
    sloped = zero < config[DAMPING]
    x[LEVEL], p[LEVEL, LEVEL] = y, zero + 300
    x[SLOPE], p[SLOPE, SLOPE] = sloped * 0.002 * size, sloped * (0.01 + config[LEVEL_Q] / 30)
    p[STRETCHING, STRETCHING] = 0.01 * (zero < config[STRETCH_Q])
    for j in range(12):
        for k in range(j, 12):
            p[SEASON + j, SEASON + k] = config[SEASONAL] * seasons[j, k]
    for k in range(CALENDAR, STATES):
        p[k, k] = config[HOLIDAYS] * EFFECT_PRIOR[k - CALENDAR]
    return 0.1 * size


@compiled
def _predict_state(x: Any, p: Any, scale: Any) -> None:
    """The Kalman time update, over one month."""
    config, seasons, transition = lanes(_COLUMNS), lanes(SEASON_COVARIANCE), lanes(TRANSITION)
    for state, rate in ((LEVEL, SLOPE), (STRETCH, STRETCHING)):
        x[state] += x[rate]
        p[state, state] += 2 * p[state, rate] + p[rate, rate]
        for k in range(rate, STATES):
            p[state, k] += p[rate, k]
        for k in range(state):
            p[k, state] += p[k, rate]
    for j in range(SEASON):
        x[j] *= transition[j]
        for k in range(j, STATES if j in DECAYING else SEASON):
            p[j, k] *= transition[j] * transition[k]
    p[LEVEL, LEVEL] += config[LEVEL_Q]
    p[SLOPE, SLOPE] += config[SLOPE_Q]
    p[CYCLE, CYCLE] += config[CYCLE_Q]
    p[STRETCH, STRETCH] += config[STRETCH_Q]
    unsettled = 0.32 * x[SHOCK] / scale
    p[SHOCK, SHOCK] += np.minimum(unsettled * unsettled, 3e3)
    for k in range(CALENDAR, STATES):
        p[k, k] += config[HOLIDAYS] * EFFECT_PRIOR[k - CALENDAR] * 0.005
    for j in range(12):
        for k in range(j, 12):
            p[SEASON + j, SEASON + k] += config[SEASON_Q] * seasons[j, k]


@compiled
def _season_shape(x: Any, shape: Any) -> Any:
    """Fill `shape` with each month's season, less the year's mean, over the seasons' spread. Returns that spread."""
    mean = x[SEASON] / 12
    for k in range(SEASON + 1, CALENDAR):
        mean += x[k] / 12
    variance = mean * 0 + 1e-6
    for k in range(SEASON, CALENDAR):
        variance += (x[k] - mean) * (x[k] - mean) / 12
    spread = np.sqrt(variance)
    for k in range(12):
        shape[k] = (x[SEASON + k] - mean) / spread
    return spread


@compiled
def _project(x: Any, shape: Any, ahead: np.intp, month: int, days: np.ndarray) -> Any:
    """Each filter's forecast for `ahead` months on, in its own units."""
    out = x[LEVEL] + lanes(TRENDED)[ahead] * x[SLOPE] + lanes(DECAYED)[ahead] * x[SHOCK] + FADED[ahead] * x[CYCLE]
    out += x[SEASON + month] + (x[STRETCH] + ahead * x[STRETCHING]) * shape[month]
    for k in range(EFFECTS):
        out += days[k] * x[CALENDAR + k]
    return out


@compiled
def _gain(p: Any, gain: Any, shape: Any, spread: Any, month: int, days: np.ndarray) -> Any:
    """Fill `gain` with each state's covariance with the month's figure. Returns the variance of that figure."""
    season = SEASON + month
    for k in range(STATES):
        gain[k] = shape[month] * p[min(STRETCH, k), max(STRETCH, k)] + p[LEVEL, k]
    for j in range(STATES):
        weight = days[j - CALENDAR] if j >= CALENDAR else f32(j in (SHOCK, CYCLE, season))
        for k in range(STATES if weight else 0):
            gain[k] += weight * p[min(j, k), max(j, k)]
    quiet = np.exp(-first(shape[month] * spread))  # quiet months are noisier in logs, and calmer in units
    in_logs, in_units = min(0.8 + 0.2 * quiet, 30.0), min(0.3 + 0.7 / quiet, 10.0)
    variance = gain[LEVEL] + gain[SHOCK] + gain[CYCLE] + gain[season] + shape[month] * gain[STRETCH]
    variance += in_logs + lanes(_COLUMNS)[POWER] * (in_units - in_logs)
    for k in range(EFFECTS):
        variance += days[k] * gain[CALENDAR + k]
    return variance


@compiled
def _update(x: Any, p: Any, gain: Any, variance: Any, scale: Any, error: Any, seen: int) -> Any:
    """The Kalman measurement update. Returns the new estimate of the noise."""
    config, variance, sigma = lanes(_COLUMNS), np.maximum(variance, 0.3), 1.1 * scale
    squared = (error / sigma) * (error / sigma)
    surprise = np.sqrt(squared / variance)
    jump = np.minimum(squared, 1e4) * np.minimum(np.maximum(surprise / config[SURPRISE] - 1, 0), 1) * f32(seen >= 15)
    p[SHOCK, SHOCK] += jump
    gain[SHOCK] += jump
    inverse = 1 / np.sqrt(variance + jump)
    for k in range(STATES):
        gain[k] *= inverse
        x[k] += gain[k] * inverse * error
    for j in range(STATES):
        own = gain[j]
        for k in range(j, STATES):
            p[j, k] -= own * gain[k]
    rate = max(1 / (seen - 10), 0.03) if seen >= 12 else 0.0
    calm = 0.2 + 0.8 * (variance < 12 + 15 * config[LEVEL_Q] + 25 * config[SEASON_Q])
    return np.maximum(scale + (np.minimum(surprise, 3) * sigma - scale) * rate * calm, 0.002)


@compiled
def _run(
    values: np.ndarray, start: int, days: np.ndarray, origin: np.ndarray, ahead: np.ndarray,
    backtest: np.ndarray, state: np.ndarray, state_variance: np.ndarray, noise: np.ndarray, candidates: np.ndarray,
) -> None:  # fmt: skip
    x, gain, shape = lanes(zeros(STATES)), lanes(zeros(STATES)), lanes(zeros(12))
    p, power = lanes(zeros(STATES * STATES).reshape(STATES, STATES, LANES)), lanes(_COLUMNS)[POWER]
    next_month, next_year, answers = lanes(backtest[0]), lanes(backtest[1]), lanes(candidates)
    in_logs, in_units = power < 0.1, 1 - (power < 0.9)
    for i in range(len(values)):
        seen, question = 0, 0
        scale, spread = _initialise(x, p, power * 0), _season_shape(x, shape)
        for t in range(values.shape[1]):
            month, value, expected = (start + t) % 12, values[i, t], 1.0
            if seen:
                _predict_state(x, p, scale)
            if not np.isnan(value):
                y = in_logs * np.log(value) + in_units * value + (1 - in_logs - in_units) * np.sqrt(value)
                if not seen:
                    scale = _initialise(x, p, y)
                error = y - _project(x, shape, np.intp(0), month, days[t])
                variance = _gain(p, gain, shape, spread, month, days[t])
                scale = _update(x, p, gain, variance, scale, error, seen)
                spread, expected, seen = _season_shape(x, shape), first(variance), seen + 1
            for k in range(STATES):
                state[i, t, k], state_variance[i, t, k] = first(x[k]), first(p[k, k])
            for k in range(SEASON, CALENDAR):
                state_variance[i, t, k] += first(p[LEVEL, LEVEL]) + 2 * first(p[LEVEL, k])
            noise[i, t, 0], noise[i, t, 1] = first(scale), expected
            next_month[i, t] = _project(x, shape, np.intp(1), (month + 1) % 12, days[t + 1])
            next_year[i, t] = _project(x, shape, np.intp(12), month, days[t + 12])
            while question < len(origin) and origin[question] == t:
                on = ahead[question]
                answers[i, question] = _project(x, shape, on, (month + on) % 12, days[t + on])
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


def run(values: np.ndarray, start: int, days: np.ndarray, origin: np.ndarray, ahead: np.ndarray) -> Filtered:
    """Filter positive values (NaN where unknown), and forecast `ahead` months from each of the sorted origins."""
    backtest = np.empty((2, *values.shape, FILTERS), f32)
    state, state_variance = np.empty((2, *values.shape, STATES), f32)
    noise, candidates = np.empty((*values.shape, 2), f32), np.empty((len(values), len(origin), FILTERS), f32)
    _run(values, start, days, origin, ahead, backtest, state, state_variance, noise, candidates)
    powered = np.argmax(_COLUMNS[POWER] > 0)
    power = _COLUMNS[POWER, powered:]
    for made in (backtest, candidates):
        made[..., powered:] = np.log(np.maximum(made[..., powered:], 0.003**power)) / power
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
