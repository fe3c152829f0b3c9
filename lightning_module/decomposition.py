"""Season, calendar and trend of monthly series, in logs, by the filters' model run as a smoother.

First the reference filter is run a few times, and each time the months that it finds disrupted count for less
(iteratively reweighted least squares), so that a collapse teaches the seasons nothing. Then a bank of configurations is
run, and averaged by their likelihoods (Bayesian model averaging), which carries the doubt about the model into the
variance of the trend. The constants were set on simulated series and on the training panels.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import softmax

from footfall.lightning_module.calendar import LEAP, OCCASIONS, calendar
from footfall.lightning_module.filters import DRIFT, EFFECT_PRIOR, FilterConfig, f32
from footfall.lightning_module.smoother import VAGUE, Smoothed, loadings, smooth

BANK = tuple(
    FilterConfig(level=level, cycle=cycle, season=season, **trend)
    for level, cycle, trend in (
        (0.002, 0.01, DRIFT),
        (0.004, 0.3, {"slope": 0.0002}),
        (0.01, 0.03, {"slope": 0.001, "damping": 0.96}),
        (0.1, 0.03, {"slope": 0.0002}),
        (0.7, 0.03, {"slope": 0.004, "damping": 0.96}),
    )
    for season in (0.004, 0.06)
)
REWEIGHTING = FilterConfig(level=0.15, season=0.02)
ROUNDS = 4
SURPRISE = 3.0  # standard deviations beyond which a step or a lone figure is a disruption
SPREAD = 5  # months over which steps make a time unsettled
LEAST_NOISE = 0.005  # in logs
BLOCK = 160  # series at once, whose figures fit the processor's cache; a multiple of LANES


class Decomposition(NamedTuple):
    """All in logs."""

    trend: np.ndarray  # series x months
    season: np.ndarray  # series x months, with the calendar effects
    change_variance: np.ndarray  # by series, of the trend's change over the last `span` months


def decompose(logs: np.ndarray, first: int, span: int) -> Decomposition:
    """Of series x months, NaN where unknown, from the month `first` (counted from January 1970)."""
    days = calendar(first, logs.shape[1])
    weights, leap = loadings(first, days), days[:, LEAP, None]
    blocks = (logs[start : start + BLOCK].T - leap for start in range(0, len(logs), BLOCK))
    trend, season, variance = zip(
        *(_decompose(np.ascontiguousarray(y, f32), weights, span) for y in blocks), strict=True
    )
    return Decomposition(np.hstack(trend).T, (np.hstack(season) + leap).T, np.hstack(variance))


def _decompose(y: np.ndarray, weights: np.ndarray, span: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Here and below, arrays are months x series."""
    seen = ~np.isnan(y)
    freedom = _freedom(seen)
    nearest = np.maximum.accumulate(np.where(seen, np.arange(len(y))[:, None], seen.argmax(0)))
    nearest = nearest * y.shape[1] + np.arange(y.shape[1])  # the flat place of the latest known month, or the first
    start = np.nan_to_num(y.take(nearest[0]))
    y, noise, jumps = y - start, np.ones_like(y), np.zeros_like(y)
    holidays = np.outer(5 * EFFECT_PRIOR, np.ones_like(start))
    for _ in range(ROUNDS):
        (made,) = smooth(y, noise, jumps, holidays, weights, span, [REWEIGHTING])
        season, holidays = made.season, _holiday_variances(made, holidays, _noise_variance(made, freedom))
        noise, jumps = _disruptions(np.nan_to_num((y - season).take(nearest)), season, seen, freedom)

    bank = smooth(y, noise, jumps, holidays, weights, span, BANK)
    scales = np.array([_noise_variance(made, freedom) for made in bank])
    spread = np.array([(np.log(made.variances) * seen).sum(0) for made in bank])
    shares = softmax(-(spread + freedom * np.log(scales)) / 2, 0).astype(f32)
    trend, season = np.zeros((2, *y.shape), f32)
    for share, made in zip(shares, bank, strict=True):
        trend += share * made.level
        season += share * made.season
    changes = np.array([made.level[-1] - made.level[-1 - span] for made in bank])
    within = scales * np.array([made.change_variance for made in bank])
    variance = (shares * (within + (changes - (shares * changes).sum(0)) ** 2)).sum(0)
    return trend + start, season, variance


def _freedom(seen: np.ndarray) -> np.ndarray:
    """The months that are left to measure the noise by, once the level and the seasons have had theirs."""
    seasons = sum(seen[month::12].any(0) for month in range(12))
    return np.asarray((seen.sum(0) - seasons).clip(1))


def _noise_variance(made: Smoothed, freedom: np.ndarray) -> np.ndarray:
    return np.asarray(((made.errors**2).sum(0) / freedom).clip(LEAST_NOISE**2))


def _holiday_variances(made: Smoothed, before: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """MacKay's (1992) update, by occasion: one that the series keeps is set free, and the others fade."""
    learnt = OCCASIONS.T @ (1 - made.effect_variances / before).clip(0)
    sizes = OCCASIONS.T @ (made.effects**2 / scale / EFFECT_PRIOR[:, None])
    return np.asarray(OCCASIONS @ (sizes / (learnt + 0.01)).clip(0.01, 100) * EFFECT_PRIOR[:, None])


def _disruptions(
    adjusted: np.ndarray, season: np.ndarray, seen: np.ndarray, freedom: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each month's noise and the level's step into it, as variances: large for a lone figure or a disruption."""
    usual = np.minimum(0.8 + 0.2 * np.exp(-season), 30)  # quiet months are noisier in logs, as in the filters
    sizes = np.abs(np.diff(adjusted, axis=0, prepend=adjusted[:1])) / np.sqrt(usual)
    count = seen.sum(0)
    median = np.take_along_axis(np.sort(np.where(seen, sizes, np.inf), 0), count[None] // 2, 0)
    # A step is the difference of two noises, and seasons that were fitted to few years have absorbed some of them.
    scale = (np.where(count, median, 0) * np.sqrt(count / freedom).astype(f32)).clip(LEAST_NOISE)
    padded = np.pad(adjusted, ((1, 1), (0, 0)), "edge")
    level = np.clip(adjusted, np.minimum(padded[:-2], padded[2:]), np.maximum(padded[:-2], padded[2:]))  # median of 3
    lone = _excess((adjusted - level) ** 2 / scale**2, usual)
    steps = _excess(np.diff(level, axis=0, prepend=level[:1]) ** 2 / scale**2, usual)
    # After one clean step a series is as calm as before. With other steps on both sides, it is not.
    before, after = (uniform_filter1d(steps + lone, SPREAD, 0, origin=side * (SPREAD // 2)) for side in (1, -1))
    jumps = np.maximum(steps, np.minimum(before, after) - (steps + lone) / SPREAD)
    lone[-1] = np.minimum(steps[-1], (0.2 / scale[0]) ** 2)  # the latest step may yet turn out to be a lone figure
    return np.minimum(usual + lone, 10 * VAGUE), np.minimum(jumps, 10 * VAGUE)


def _excess(squares: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Squared surprises: none of one below SURPRISE, and all of one well beyond it."""
    return np.asarray(squares * (squares / (usual * SURPRISE**2) - 1).clip(0, 1))
