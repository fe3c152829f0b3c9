"""Prediction intervals from a method's out-of-sample residuals: Student's t, or empirical once there are enough."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr, stdtrit

from footfall.distribution.prediction import ERROR_MONTHS, Prediction
from footfall.distribution.quantiles import MIDDLE, SCORES
from footfall.history.months import YEAR
from footfall.history.panel import RECENT
from footfall.history.past import Past

MIN_RESIDUALS = 3  # at a step, for it to have a width of its own
MIN_EMPIRICAL = 100  # independent errors, from which their own shape is trusted
MAX_ORIGINS = 500  # origins whose errors count
UNTESTED_SPREAD = 0.5  # in logs, of a series too short for any backtest


def residuals(forecasts: np.ndarray, actuals: np.ndarray, signed: bool) -> np.ndarray:
    """Actual less forecast. Counts are taken as square roots, which steadies their variance (Box-Cox, lambda 1/2)."""
    return np.asarray(actuals - forecasts if signed else np.sqrt(actuals) - np.sqrt(forecasts))


def half_widths(errors: np.ndarray, probabilities: Sequence[float], horizon: int, stride: float = 1) -> np.ndarray:
    """Steps x probabilities, from `residuals` at origins `stride` steps apart (origins x steps, NaN where unknown).

    All NaN if there are too few. They are symmetric: a bias widens an interval and does not move it.
    """
    sizes, tails = np.abs(errors[-MAX_ORIGINS:]), np.asarray(probabilities)
    counts = (~np.isnan(sizes)).sum(0)
    measured = np.flatnonzero(counts >= MIN_RESIDUALS)
    if not len(measured):
        return np.full((horizon, len(tails)), np.nan)
    sizes, counts = sizes[:, measured], counts[measured]
    # Forecasts that overlap share their errors, so they count for less.
    independent = np.maximum(counts / np.sqrt(np.maximum((measured + 1) / stride, 1)), MIN_RESIDUALS)
    found = np.sqrt(np.nanmean(sizes**2, 0))[:, None] * stdtrit(independent[:, None], tails)
    if len(many := np.flatnonzero(independent >= MIN_EMPIRICAL)):
        places = np.ceil(counts[many, None] * np.abs(2 * tails - 1)).astype(int).clip(None, counts[many, None] - 1)
        found[many] = np.sign(tails - 0.5) * np.take_along_axis(np.sort(sizes[:, many].T), places, 1)
    # A step with too few errors widens from the one before it, as a random walk would.
    steps = np.arange(horizon)
    nearest = (measured.searchsorted(steps, side="right") - 1).clip(0)
    return np.asarray(found[nearest] * np.sqrt(np.maximum((steps + 1) / (measured[nearest] + 1), 1))[:, None])


def bounds_around(forecast: np.ndarray, half_widths: np.ndarray, signed: bool) -> np.ndarray:
    """Steps x probabilities: the bounds that `half_widths` give a forecast."""
    if signed:
        return np.asarray(forecast[:, None] + half_widths)
    root = np.sqrt(forecast)[:, None]
    # The square of root + width, multiplied out so that a width of zero gives the forecast to the last digit.
    return np.where(root + half_widths <= 0, 0, forecast[:, None] + half_widths * (2 * root + half_widths)).clip(0)


def as_prediction(past: Past, forecast: np.ndarray, errors: np.ndarray, late: int, horizon: int) -> Prediction:
    """One monthly series as a run needs it, from a forecast of a year or more and the backtest's `residuals`.

    The forecast starts after the last figure, which is `late` months old.
    """
    patched = np.nan_to_num(past.patched(YEAR))
    centre = np.r_[np.zeros(RECENT), patched, forecast[: late + horizon]][-RECENT - horizon :]
    ahead = (np.arange(-RECENT, horizon) + late).clip(0)
    if len(errors):
        quantiles = bounds_around(centre, half_widths(errors, ndtr(SCORES), late + horizon)[ahead], signed=False)
    else:
        quantiles = centre[:, None] * np.exp(UNTESTED_SPREAD * SCORES)
    quantiles[:, MIDDLE] = centre
    scores = errors / np.sqrt(_column_means(errors**2) + 1e-300)
    year = forecast[late : late + YEAR] + 0.01 * forecast.mean() + 1e-300
    return Prediction(
        quantiles[None],
        persistence=np.full((1, len(centre)), _persistence(scores)),
        errors=np.r_[np.zeros(ERROR_MONTHS), np.nan_to_num(scores[:, 0]), np.zeros(late)][None, -ERROR_MONTHS:],
        level=patched[None, -YEAR:].mean(1, keepdims=True),
        shock=np.zeros((1, 1)),
        season=np.resize(np.log(year / year.mean()), (1, horizon)),
        holidays=np.zeros((1, horizon)),
        replaced=np.zeros(1, bool),
    )


def _column_means(table: np.ndarray) -> np.ndarray:
    """Of the known values; 0 for a column that has none."""
    return np.asarray(np.nansum(table, 0) / (~np.isnan(table)).sum(0).clip(1))


def _persistence(scores: np.ndarray) -> float:
    """The share of an error that lasts, from how alike one forecast's errors were. With few, it is taken as a half."""
    counts = (~np.isnan(scores)).sum(1)
    alike = (np.nansum(scores, 1) ** 2 - np.nansum(scores**2, 1)).sum() / max((counts * (counts - 1)).sum(), 1)
    return float(np.clip((alike * len(scores) + 0.5 * YEAR) / (len(scores) + YEAR), 0, 1))
