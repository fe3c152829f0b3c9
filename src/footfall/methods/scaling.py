"""Min-max scaling, learned from the training figures alone."""

import numpy as np
import pandas as pd

from footfall.methods.method import State


def fit_scaler(table: np.ndarray) -> State:
    """Each column's minimum, span and mean. A constant column gets an infinite span, which scales it to zero."""
    columns = pd.DataFrame(table)
    low, span = columns.min().fillna(0), columns.max() - columns.min()
    return {
        "low": low.to_numpy(float),
        "span": span.where(span > 0, np.inf).to_numpy(float),
        "mean": columns.mean().fillna(0).to_numpy(float),
    }


def scaled(state: State, table: np.ndarray) -> np.ndarray:
    """The table from 0 to 1, with a missing value taken as its column's mean."""
    return np.asarray((np.where(np.isnan(table), state["mean"], table) - state["low"]) / state["span"])


def unscaled(state: State, values: np.ndarray) -> np.ndarray:
    """Scaled values of the first column, back in its own unit."""
    return np.asarray(state["low"][0] + values * np.nan_to_num(state["span"][0], posinf=0))
