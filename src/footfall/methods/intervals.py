"""Intervals from a method's earlier errors."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

FEWEST = 3  # errors at a step, for it to have a width of its own
PLENTY = 100  # independent errors, from which their own shape is trusted
LATEST = 500  # origins whose errors count


def misses(forecasts: np.ndarray, actuals: np.ndarray, signed: bool) -> np.ndarray:
    """Errors, between square roots where figures cannot be negative: a busy month misses by more than a quiet one."""
    return np.asarray(actuals - forecasts if signed else np.sqrt(actuals) - np.sqrt(forecasts))


def widths(errors: np.ndarray, probabilities: Sequence[float], horizon: int, stride: float = 1) -> np.ndarray:
    """Steps x probabilities, from `misses` at origins `stride` steps apart (origins x steps, NaN where unknown).

    All NaN if there are too few. They are symmetric: a bias widens an interval and does not move it.
    """
    sizes, tails = np.abs(errors[-LATEST:]), np.asarray(probabilities)
    counts = (~np.isnan(sizes)).sum(0)
    measured = np.flatnonzero(counts >= FEWEST)
    if not len(measured):
        return np.full((horizon, len(tails)), np.nan)
    sizes, counts = sizes[:, measured], counts[measured]
    # Forecasts that overlap share their errors, so they count for less.
    independent = np.maximum(counts / np.sqrt(np.maximum((measured + 1) / stride, 1)), FEWEST)
    found = np.sqrt(np.nanmean(sizes**2, 0))[:, None] * stdtrit(independent[:, None], tails)
    if len(many := np.flatnonzero(independent >= PLENTY)):
        places = np.ceil(counts[many, None] * np.abs(2 * tails - 1)).astype(int).clip(None, counts[many, None] - 1)
        found[many] = np.sign(tails - 0.5) * np.take_along_axis(np.sort(sizes[:, many].T), places, 1)
    # A step with too few errors widens from the one before it, as a random walk would.
    steps = np.arange(horizon)
    nearest = (measured.searchsorted(steps, side="right") - 1).clip(0)
    return np.asarray(found[nearest] * np.sqrt(np.maximum((steps + 1) / (measured[nearest] + 1), 1))[:, None])


def around(forecast: np.ndarray, widths: np.ndarray, signed: bool) -> np.ndarray:
    """Steps x probabilities: the bounds that those widths give a forecast."""
    if signed:
        return np.asarray(forecast[:, None] + widths)
    root = np.sqrt(forecast)[:, None]
    # The square of root + width, multiplied out so that a width of zero gives the forecast to the last digit.
    return np.where(root + widths <= 0, 0, forecast[:, None] + widths * (2 * root + widths)).clip(0)
