"""How far forecasts were from what happened. A figure that is missing counts in no score."""

import numpy as np
from scipy.special import stdtrit

METRICS = ["rmse", "mae", "mape", "mean_error", "mase", "coverage"]
FEWEST = 3  # stretches of time, for a lead to be tested


def mean(values: np.ndarray) -> float:
    """Of those that are there."""
    there = values[~np.isnan(values)]
    return float(there.mean()) if there.size else np.nan


def scale(past: np.ndarray, season: int) -> float:
    """The unit of MASE: the mean change from one season to the next, or failing that from one step to the next."""
    changes = (mean(np.abs(past[lag:] - past[:-lag])) for lag in (season, 1))
    return next((change for change in changes if change > 0), np.nan)


def relative(actual: np.ndarray, forecast: np.ndarray) -> np.ndarray:
    """Errors in per cent of the actual figure. A zero has none."""
    return np.asarray(100 * (forecast - actual) / np.where(actual == 0, np.nan, np.abs(actual)))


def score(actual: np.ndarray, made: np.ndarray, scales: np.ndarray) -> dict[str, float]:
    """Series run down the first axis. Each counts alike in MASE, and each forecast alike in the others."""
    forecast, low, high = made
    errors = forecast - actual
    return {
        "rmse": mean(errors**2) ** 0.5,
        "mae": mean(np.abs(errors)),
        "mape": mean(np.abs(relative(actual, forecast))),
        "mean_error": mean(errors),
        "mase": mean(np.array([mean(np.abs(own)) for own in errors]) / scales),
        "coverage": 100 * mean(np.where(np.isnan(errors + low + high), np.nan, (low <= actual) & (actual <= high))),
    }


def is_sure(gains: np.ndarray, seed_variance: float = 0) -> bool:
    """Whether a gain in each of some stretches of time is above zero on the whole: Student's test, at 95%."""
    if len(gains) < FEWEST:
        return False
    error = np.sqrt(gains.var(ddof=1) / len(gains) + seed_variance)
    return bool(gains.mean() > stdtrit(len(gains) - 1, 0.975) * error)
