"""Every method, walked over every series from the same origins."""

import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from footfall.comparing.plan import Plan
from footfall.methods import Method, Past, walk

log = logging.getLogger(__name__)

QUIET = 10  # seconds between lines of progress


@dataclass(frozen=True)
class Trial:
    """One method with one seed."""

    method: str
    seed: int
    random: bool  # whether the seed matters
    held: np.ndarray  # (forecast, low, high) x series x origins x steps; NaN for a series that it failed on
    ahead: np.ndarray  # the same from the end of the data, with no axis of origins
    seconds: np.ndarray  # by series
    losses: Mapping[str, list[float]]
    failures: Mapping[str, str]


def trial(label: str, method: Method, pasts: Mapping[str, Past], plan: Plan, level: float, future: bool) -> Trial:
    end = plan.times[-1:] if future else plan.times[:0]
    made = np.full((3, len(pasts), len(plan.origins) + 1, plan.horizon), np.nan)
    seconds, losses, failures, told = np.zeros(len(pasts)), {}, {}, time.monotonic()
    for row, (name, one) in enumerate(walk(method, pasts, plan.origins.append(end), plan.horizon, end)):
        if one.failure:
            failures[name] = one.failure
        else:
            bounds = one.bounds([0.5 - level / 200, 0.5 + level / 200])
            made[:, row, : len(one.origins)] = one.forecasts, bounds[..., 0], bounds[..., 1]
            seconds[row], losses[name] = one.seconds, one.losses
        if time.monotonic() - told > QUIET and row + 1 < len(pasts):
            log.info("  %d of %d series", row + 1, len(pasts))
            told = time.monotonic()
    return Trial(label, method.seed, method.random, made[:, :, :-1], made[:, :, -1], seconds, losses, failures)


def actuals(pasts: Mapping[str, Past], plan: Plan) -> np.ndarray:
    """Series x origins x steps."""
    values = pd.DataFrame({name: past.values for name, past in pasts.items()}).reindex(plan.times).to_numpy().T
    return np.asarray(values[:, plan.due])
