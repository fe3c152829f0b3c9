"""The baselines: repeat the last figure, season or week."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from footfall.history.past import Past, filled
from footfall.methods.method import Method, State


@dataclass
class Naive(Method):
    repeats: Literal["step", "season", "week"]

    def predict(self, state: State, past: Past, horizon: int) -> np.ndarray:
        period = 1 if self.repeats == "step" else past.week if self.repeats == "week" else past.season
        values = past.values.to_numpy()
        cycles = np.r_[np.full(-len(values) % period, np.nan), values].reshape(-1, period)
        latest = filled(cycles)[-1]
        return np.resize(np.where(np.isnan(latest), values[~np.isnan(values)][-1], latest), horizon)
