"""Min-max scaling, learned from the training figures alone."""

import numpy as np
import pandas as pd

from footfall.methods.method import State


def ranges(table: np.ndarray) -> State:
    """Of each column. One that never varied has an endless span: it taught nothing, so it may move nothing."""
    columns = pd.DataFrame(table)
    low, span = columns.min().fillna(0), columns.max() - columns.min()
    return {
        "low": low.to_numpy(float),
        "span": span.where(span > 0, np.inf).to_numpy(float),
        "mean": columns.mean().fillna(0).to_numpy(float),
    }


def scaled(state: State, table: np.ndarray) -> np.ndarray:
    """What is still missing is taken to be the average."""
    return np.asarray((np.where(np.isnan(table), state["mean"], table) - state["low"]) / state["span"])


def unscaled(state: State, values: np.ndarray) -> np.ndarray:
    """Undo it, for the first column."""
    return np.asarray(state["low"][0] + values * np.nan_to_num(state["span"][0], posinf=0))
