"""Actual against expected. This is the one place that decides whether there was an effect."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footfall.distribution.quantiles import quantile
from footfall.events.grids import share
from footfall.history.months import YEAR, Floats

VERDICTS = ["loss", "gain", "too long", "unclear"]
TAIL = 0.025
NEAR_ZERO = 0.01  # of what is usual over as many months: too little to take a percentage of
ROUNDING = 1e-6  # the forecaster works in single precision, and its rounding is no effect
TOO_WIDE = 3  # an interval whose top is this many times its bottom could hide a halving


def compare(
    actual: Floats,
    expected: Floats,
    paths: Floats,
    certain: Floats,
    usual: Floats,
    ahead: Floats,
    levels: Sequence[float],
) -> dict[str, NDArray[Any]]:
    """A comparison's columns, with the verdict as a place in VERDICTS. `paths` has samples last, and gets sorted.

    `certain` is what every path has from a total's untouched parts. `usual` is the size of an ordinary total of these
    months, and `ahead` how many months after the start they end.
    """
    paths.sort(axis=-1)
    columns: dict[str, NDArray[Any]] = {"actual": actual, "expected": expected}
    for level in sorted({*levels, 95}):
        # Expected can lie outside a narrow interval of a skewed sum, and a reader would take that for a mistake.
        columns[f"lo{level:g}"] = np.minimum(quantile(paths, 0.5 - level / 200), expected) * (1 - ROUNDING)
        columns[f"hi{level:g}"] = np.maximum(quantile(paths, 0.5 + level / 200), expected) * (1 + ROUNDING)
    low, high = columns["lo95"], columns["hi95"]
    loss, gain = actual < low, actual > high
    above = (paths > actual[..., None] * (1 + ROUNDING)).mean(axis=-1)
    below = (paths < actual[..., None] * (1 - ROUNDING)).mean(axis=-1)
    chance = (1 + above - below) / 2
    inside = np.clip(chance, TAIL, 1 - TAIL)
    least = np.where(expected > NEAR_ZERO * usual, NEAR_ZERO * usual, np.inf)
    too_long = (ahead > YEAR) & (high - certain > TOO_WIDE * (low - certain)) & (high - certain > NEAR_ZERO * usual)
    return columns | {
        "effect": actual - expected,
        "effect_lo95": actual - high,
        "effect_hi95": actual - low,
        "percent": percent(actual, expected, usual),
        "percent_lo95": share(actual - high, high, least),
        "percent_hi95": share(actual - low, low, least),
        # A finite sample can put the share a hair on the wrong side of the interval's end.
        "chance_of_loss": np.select([loss, gain], [np.maximum(chance, 1 - TAIL), np.minimum(chance, TAIL)], inside),
        "verdict": np.select([loss, gain, too_long], [0, 1, 2], 3),
    }


def percent(actual: Floats, expected: Floats, usual: Floats) -> Floats:
    return share(actual - expected, expected, NEAR_ZERO * usual)
