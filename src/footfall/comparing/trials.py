"""One method's backtest over every series, as arrays."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from footfall.comparing.plan import BacktestPlan
from footfall.languages import Message
from footfall.methods import Method, Past, walk
from footfall.parallel import with_progress

MAX_FORECAST = 1e17  # far above any figure that is read
MIN_CYCLES = 3  # days or weeks, to tell when a site is shut


@dataclass(frozen=True)
class Trial:
    """One method with one seed."""

    method: str
    seed: int
    random: bool  # whether the seed matters
    backtest: np.ndarray  # (forecast, low, high) x series x origins x steps; NaN for a series that it failed on
    future: np.ndarray  # the same from the end of the data, with no axis of origins
    seconds: np.ndarray  # by series
    losses: Mapping[str, list[float]]
    failures: Mapping[str, str]


def run_trial(
    label: str, method: Method, pasts: Mapping[str, Past], plan: BacktestPlan, level: float, future: bool
) -> Trial:
    """Backtest a method, with intervals at `level` per cent. With `future` it also forecasts past the end."""
    end = plan.times[-1:] if future else plan.times[:0]
    made = np.full((3, len(pasts), len(plan.origins) + 1, plan.horizon), np.nan)
    seconds, losses, failures = np.zeros(len(pasts)), {}, {}
    walks = walk(method, pasts, plan.origins.append(end), plan.horizon, end)
    for row, (name, one) in enumerate(with_progress(walks, len(pasts), label)):
        if one.failure or (np.abs(one.forecasts) > MAX_FORECAST).any():
            failures[name] = one.failure or Message("failure.runaway")
        else:
            bounds = one.bounds([0.5 - level / 200, 0.5 + level / 200])
            made[:, row, : len(one.origins)] = one.forecasts, bounds[..., 0], bounds[..., 1]
            seconds[row], losses[name] = one.seconds, one.losses
            made[:, row, _closed_steps(one.past, plan)] = np.nan
    return Trial(label, method.seed, method.random, made[:, :, :-1], made[:, :, -1], seconds, losses, failures)


def _closed_steps(past: Past, plan: BacktestPlan) -> np.ndarray:
    """(Origins, then the end of the data) x steps: True where there is nothing to forecast.

    That is each hour or weekday that never had a figure, and the future of a series that fell silent long ago.
    """
    targets = np.vstack([plan.targets, len(plan.times) + np.arange(plan.horizon)])
    shut, stated = np.zeros(targets.shape, bool), np.flatnonzero(past.values.reindex(plan.times).notna())
    shut[-1] = stated[-1] < len(plan.times) - plan.horizon - past.season
    for period in (past.season, past.week) if past.step.days < 2 else ():
        if np.ptp(stated) >= MIN_CYCLES * period:
            shut |= ~np.isin(targets % period, stated % period)
    return shut
