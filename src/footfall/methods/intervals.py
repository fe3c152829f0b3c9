"""Prediction intervals from a method's out-of-sample residuals: Student's t, or empirical once there are enough."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

MIN_RESIDUALS = 3  # errors at a step, for it to have a width of its own
MIN_EMPIRICAL = 100  # independent errors, from which their own shape is trusted
MAX_ORIGINS = 500  # origins whose errors count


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
