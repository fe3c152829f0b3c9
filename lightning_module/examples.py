"""Training examples: the network's inputs at some past origins, and what then happened."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from footfall.lightning_module.features import FilterFeatures
from footfall.lightning_module.filters import f32
from footfall.lightning_module.inputs import Batch, describe

LONGEST = 60  # months ahead, as an impact's window


class Examples(NamedTuple):
    inputs: Batch
    truth: Tensor  # series x queries, in logs; NaN where the query is not scored


def disruption_starts(values: np.ndarray) -> np.ndarray:
    """The months in which a panel's median series falls far below the year before, after two years without that."""
    logs = pd.DataFrame(np.log(values.T))
    growth = logs.diff(12).median(axis=1)
    fallen = growth < -0.25 - 3 * growth.abs().median()
    return np.asarray(fallen & (fallen.rolling(25, min_periods=1).sum() == 1))


def draw_horizons(rng: np.random.Generator, room: np.ndarray) -> np.ndarray:
    """Two pairs for each origin, mostly within a year and at most `room`. A pair shows how far errors persist."""
    reach = np.minimum(rng.choice([12, 24, LONGEST], (len(room), 2), p=[0.74, 0.16, 0.1]), room[:, None])
    return np.sort(rng.integers(reach[..., None], size=(len(room), 2, 2)) + 1).reshape(-1, 4)


def examples(
    values: np.ndarray, starts: np.ndarray, first: int, origins: np.ndarray, ahead: np.ndarray, panel: np.ndarray,
    present: int, months: int,
) -> Examples:  # fmt: skip
    """Inputs from the normalised `values` before column `present`, of which the LSTM reads the last `months`.

    A forecast assumes that no new disruption begins, so no query is scored across one of `starts`.
    """
    s = FilterFeatures(values[:, :present], first, origins, ahead, panel)
    origin, target = s.origin, s.origin + s.ahead
    begun = np.broadcast_to(starts, values.shape).cumsum(1)
    unscored = (begun[:, target] > begun[:, origin]) | (s.seen[:, origin] == 0) | (s.gap[:, origin] > 12)
    truth = np.where(unscored, np.nan, np.log(values[:, target]))
    return Examples(describe(s, months), torch.from_numpy(np.ascontiguousarray(truth, f32)))
