"""The origins and the horizon of a rolling-origin backtest."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from footfall.errors import DataError
from footfall.methods import Past
from footfall.settings.comparing import Comparing

MIN_TRAINING = 2  # figures before the first origin
MAX_DEFAULT_HORIZON = 96  # steps, of a horizon that was not asked for
# Unless asked otherwise, the series share MAX_ORIGINS_IN_ALL, but each may always have MAX_ORIGINS_EACH.
MAX_ORIGINS_EACH, MAX_ORIGINS_IN_ALL = 100, 400


@dataclass(frozen=True)
class BacktestPlan:
    """When each forecast is made, and how far it looks. All methods and series share one."""

    times: pd.DatetimeIndex  # every step of the data
    horizon: int
    origins: pd.DatetimeIndex  # the last time that each forecast sees
    step: int  # from one origin to the next

    @property
    def test_times(self) -> pd.DatetimeIndex:
        """The times that no scored method is trained on."""
        return self.times[self.times > self.origins[0]]

    @property
    def targets(self) -> np.ndarray:
        """Origins x steps: the place among the times that each forecast is for."""
        return np.asarray(self.times.get_indexer(self.origins)[:, None] + np.arange(1, self.horizon + 1))

    def stretches(self, count: int) -> np.ndarray:
        """Origins x steps: which of so many equal stretches of the held-out time each forecast is for."""
        return np.asarray((self.targets - self.targets.min()) * count // len(self.test_times))


def plan_backtest(pasts: Mapping[str, Past], settings: Comparing) -> BacktestPlan:
    """By default the last fifth is held out, or three horizons if that is more, but never above two fifths."""
    longest = max(pasts.values(), key=lambda past: len(past.values))
    times, season = longest.values.index, longest.season
    horizon = settings.horizon or max(1, min(season if season != 52 else 13, MAX_DEFAULT_HORIZON, len(times) // 4))
    # Half of all figures are in series this long or longer, so a few new sites do not shorten everyone's test.
    lengths = [len(past.values) for past in pasts.values()]
    typical = int(np.quantile(lengths, 0.5, weights=lengths, method="inverted_cdf"))
    # Months are few, and the monthly run retrains: a fit that is many years old would not stand for it.
    held = max(3 * horizon, typical // 5 if longest.step.days < 28 else 0)
    room = max(0, min(held, 2 * typical // 5) - horizon)
    most = settings.origins or max(MAX_ORIGINS_EACH, MAX_ORIGINS_IN_ALL // len(pasts))
    step = settings.step or max(1, math.ceil(room / most))
    # Origins fall on every hour of the day and day of the week in turn, so that none is favoured.
    while not settings.step and math.gcd(step, 7 * season) > 1:
        step += 1
    count = settings.origins or room // step + 1
    needed = MIN_TRAINING + (count - 1) * step + horizon
    if len(times) < needed:
        raise DataError(
            f"There are {len(times):,} steps of figures, and this backtest needs {needed:,}. "
            "Give a longer history, or a smaller --horizon, --origins or --step."
        )
    return BacktestPlan(times, horizon, times[len(times) - needed + MIN_TRAINING - 1 :: step][:count], step)
