"""Every method, walked over every series from the same origins."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from footfall.comparing.plan import Plan
from footfall.methods import Method, Past, walk
from footfall.methods.progress import counted

WILD = 1e17  # far above any figure that is read
CYCLES = 3  # days or weeks, to tell when a site is shut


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
    seconds, losses, failures = np.zeros(len(pasts)), {}, {}
    walks = walk(method, pasts, plan.origins.append(end), plan.horizon, end)
    for row, (name, one) in enumerate(counted(walks, len(pasts), label)):
        if one.failure or (np.abs(one.forecasts) > WILD).any():
            failures[name] = one.failure or "Its forecasts grew beyond all reason. Use another method for this series."
        else:
            bounds = one.bounds([0.5 - level / 200, 0.5 + level / 200])
            made[:, row, : len(one.origins)] = one.forecasts, bounds[..., 0], bounds[..., 1]
            seconds[row], losses[name] = one.seconds, one.losses
            made[:, row, _shut(one.past, plan)] = np.nan
    return Trial(label, method.seed, method.random, made[:, :, :-1], made[:, :, -1], seconds, losses, failures)


def _shut(past: Past, plan: Plan) -> np.ndarray:
    """Origins, and then the end, x steps: where there is nothing to forecast.

    That is each hour or weekday that never had a figure, and the future of a series that fell silent long ago.
    """
    due = np.vstack([plan.due, len(plan.times) + np.arange(plan.horizon)])
    shut, stated = np.zeros(due.shape, bool), np.flatnonzero(past.values.reindex(plan.times).notna())
    shut[-1] = stated[-1] < len(plan.times) - plan.horizon - past.season
    for period in (past.season, past.week) if past.step.days < 2 else ():
        if np.ptp(stated) >= CYCLES * period:
            shut |= ~np.isin(due % period, stated % period)
    return shut


def actuals(pasts: Mapping[str, Past], plan: Plan) -> np.ndarray:
    """Series x origins x steps."""
    values = pd.DataFrame({name: past.values for name, past in pasts.items()}).reindex(plan.times).to_numpy().T
    return np.asarray(values[:, plan.due])
